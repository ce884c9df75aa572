"""A cluster of someone's own: another namespace and task queue, behind TLS with client certificates."""

import asyncio
import ssl
import subprocess
from contextlib import suppress

import pytest

from sklo import temporal
from sklo.client.runs import Runs
from sklo.errors import SkloError
from tests.harness import DONE, free_port, outcome, until


def certificate(folder, name, *more):
    key, cert = folder / f"{name}.key", folder / f"{name}.pem"
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", f"/CN={name}", *more]
    subprocess.run([*request, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return cert, key


async def pipe(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


async def test_a_run_on_a_cluster_behind_mutual_tls(sklo, stack, workers, tmp_path, monkeypatch):
    authority, authority_key = certificate(tmp_path, "authority")
    leaf = ("-addext", "subjectAltName=DNS:temporal.test", "-addext", "basicConstraints=critical,CA:FALSE")
    cert, key = certificate(tmp_path, "temporal.test", "-CA", authority, "-CAkey", authority_key, *leaf)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority)
    context.load_cert_chain(cert, key)
    context.set_alpn_protocols(["h2"])
    context.verify_mode = ssl.CERT_REQUIRED

    async def forward(reader, writer):
        upstream = await asyncio.open_connection("127.0.0.1", stack.port)
        await asyncio.gather(pipe(reader, upstream[1]), pipe(upstream[0], writer))

    assert stack.temporal("operator", "namespace", "create", "--namespace", sklo.id).returncode == 0
    await until(lambda: stack.temporal("workflow", "count", "--namespace", sklo.id).returncode == 0)
    proxy = await asyncio.start_server(forward, "127.0.0.1", port := free_port(), ssl=context)
    variables = {
        "TEMPORAL_ADDRESS": f"127.0.0.1:{port}",
        "TEMPORAL_NAMESPACE": sklo.id,
        "TEMPORAL_TLS_SERVER_NAME": "temporal.test",
        "TEMPORAL_TLS_SERVER_CA_CERT_PATH": str(authority),
        "TEMPORAL_TLS_CLIENT_CERT_PATH": str(cert),
        "TEMPORAL_TLS_CLIENT_KEY_PATH": str(key),
        "TEMPORAL_API_KEY": "cloud-key-5c1e0b7a",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    await workers.start(**variables)
    sklo.runs = await Runs.connect()
    assert outcome(await sklo.run([DONE])) == "completed"
    assert (sklo.runs.client.api_key, sklo.reader.task_queue) == (variables["TEMPORAL_API_KEY"], sklo.id)
    assert stack.temporal("workflow", "describe", "-w", sklo.id).returncode != 0

    monkeypatch.setenv("TEMPORAL_TLS_SERVER_NAME", "another.test")
    with pytest.raises(SkloError, match="TLS and API key"):
        await Runs.connect()
    proxy.close()


def test_a_profile_in_temporals_own_config_file_names_a_cluster(tmp_path, monkeypatch):
    assert temporal.is_embedded()
    (tmp_path / "temporal.toml").write_text('[profile.default]\naddress = "temporal.test:7233"\n')
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "temporal.toml"))
    assert (temporal.is_embedded(), temporal.address()) == (False, "temporal.test:7233")
