"""The HTTP client that reaches model servers."""

import httpx

from sklo.proxies import proxy_for

_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=20, keepalive_expiry=4)


class _Routes(httpx.AsyncBaseTransport):
    """A pool for each proxy, made on first use, so that a proxy which nothing needs can do no harm."""

    def __init__(self) -> None:
        self._pools: dict[str | None, httpx.AsyncHTTPTransport] = {None: httpx.AsyncHTTPTransport(limits=_LIMITS)}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if (proxy := proxy_for(str(request.url))) not in self._pools:
            self._pools[proxy] = httpx.AsyncHTTPTransport(limits=_LIMITS, proxy=proxy)
        return await self._pools[proxy].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()


def new_client() -> httpx.AsyncClient:
    timeout = httpx.Timeout(None, connect=10)
    return httpx.AsyncClient(transport=_Routes(), timeout=timeout, headers={"accept-encoding": "identity"})
