"""deploy/ is checked as far as it can be with no container engine and no systemd running."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sklo.services.embedded import SERVER_FLAGS
from tests.harness import ROOT, installed

UNITS = sorted((ROOT / "deploy" / "systemd").glob("*.service"))


def test_the_compose_file_is_valid_and_publishes_only_on_loopback(tmp_path):
    compose = installed("docker-compose")
    if subprocess.check_output([compose, "version", "--short"]).startswith(b"1."):
        pytest.skip("the docker-compose on PATH is older than version 2")
    command = [compose, "--file", ROOT / "deploy" / "compose.yaml", "config", "--format", "json"]
    variables = {"SKLO_WORK": str(tmp_path), "POSTGRES_PASSWORD": "chosen"}
    services = json.loads(subprocess.check_output(command, env=os.environ | variables))["services"]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    assert services["worker"]["volumes"] == services["board"]["volumes"]


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_the_units_are_valid(tmp_path):
    for unit in UNITS:
        text = unit.read_text().replace("/opt/sklo/bin/temporal", str(installed("temporal")))
        (tmp_path / unit.name).write_text(text.replace("/opt/sklo/bin", str(Path(sys.executable).parent)))
    checked = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    assert checked.returncode == 0 and "sklo-" not in checked.stderr, checked.stderr


def test_temporals_unit_has_the_embedded_servers_flags():
    words = (ROOT / "deploy" / "systemd" / "sklo-temporal.service").read_text().split()
    assert set(SERVER_FLAGS) <= set(words)
