"""Which proxy a URL goes through: the environment's, unless it is on this machine, which no proxy can reach."""

import ipaddress
from urllib.parse import urlsplit

from sklo.errors import SkloError

PROXY_VARIABLES = frozenset(
    spelling for kind in ("http", "https", "all", "no") for spelling in (f"{kind}_proxy", f"{kind}_proxy".upper())
)
_SCHEMES = ("http", "https", "socks5", "socks5h")


def is_loopback(url: str) -> bool:
    """`url` may also be a bare HOST:PORT."""
    try:
        host = urlsplit(url if "//" in url else f"//{url}").hostname or ""
        if f".{host.rstrip('.')}".endswith(".localhost"):
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str | None:
    if is_loopback(url):
        return None
    from urllib.request import getproxies, proxy_bypass  # Slow to import, and most commands never get here.

    parts, proxies = urlsplit(url), getproxies()
    kind = next((kind for kind in (parts.scheme, "all") if proxies.get(kind)), None)
    if not kind or proxy_bypass(parts.netloc):
        return None
    scheme, _, address = proxies[kind].rpartition("://")
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme.lower())
    if scheme not in _SCHEMES:
        raise SkloError(
            f"{kind.upper()}_PROXY names a {scheme} proxy, and Sklo speaks only {', '.join(_SCHEMES)}. "
            f"Change it, or add {parts.hostname} to NO_PROXY."
        )
    return f"{scheme}://{address}"
