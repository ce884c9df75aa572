import asyncio
import os

import pytest

from activities.model.providers.client import new_client
from sklo.errors import SkloError
from sklo.proxies import PROXY_VARIABLES, proxy_for
from sklo.testing import ScriptedModel


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in PROXY_VARIABLES & os.environ.keys():
        monkeypatch.delenv(name)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.1.1:80", "localhost", "a.localhost", "[::1]:1", "0.0.0.0"])
def test_loopback_never_goes_through_a_proxy(monkeypatch, host):
    monkeypatch.setenv("ALL_PROXY", "socks4://proxy.example:1")
    assert proxy_for(f"http://{host}/v1") is None


def test_other_hosts_follow_the_variables(monkeypatch):
    monkeypatch.setenv("https_proxy", "proxy.example:3128")
    monkeypatch.setenv("no_proxy", ".lab.example")
    monkeypatch.setenv("ALL_PROXY", "socks4://ada:hunter2@proxy.example:1")
    assert proxy_for("https://models.example/v1") == "http://proxy.example:3128"
    assert proxy_for("https://gpu.lab.example/v1") is None
    with pytest.raises(SkloError, match=r"^ALL_PROXY names a socks4 proxy[^@]*NO_PROXY"):
        proxy_for("http://models.example/v1")


async def test_a_remote_endpoint_is_asked_through_an_http_proxy(monkeypatch):
    with ScriptedModel() as proxy:
        proxy.pages["http://models.example/v1/models"] = {"via": "proxy"}
        monkeypatch.setenv("http_proxy", proxy.url)
        async with new_client() as http:
            assert (await http.get("http://models.example/v1/models")).json() == {"via": "proxy"}
            assert "data" in (await http.get(f"{proxy.url}/v1/models")).json()


async def test_a_remote_endpoint_is_asked_through_a_socks_proxy(monkeypatch):
    async def socks(reader, writer):
        heard = []
        for answer in (b"\5\0", b"\5\0\0\1" + bytes(6), b"HTTP/1.1 204 No Content\r\n\r\n"):
            heard.append(await reader.read(1000))
            writer.write(answer)
        asked.append(heard[1])
        writer.close()

    asked = []
    async with await asyncio.start_server(socks, "127.0.0.1") as server:
        monkeypatch.setenv("all_proxy", f"socks5h://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        async with new_client() as http:
            assert (await http.get("http://models.example/v1")).status_code == 204
    assert b"models.example" in asked[0]
