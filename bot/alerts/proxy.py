"""Which proxy, if any, an outgoing message takes."""

import re
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass


def proxy_for(url: str) -> str | None:
    """The one in `HTTPS_PROXY` or `HTTP_PROXY`, but never for loopback or a host in `NO_PROXY`."""
    address = urlsplit(url)
    if re.fullmatch(r"localhost|::1|127(\.\d+){3}", address.hostname or "") or proxy_bypass(address.netloc):
        return None
    proxies = getproxies_environment()
    return proxies.get("https") or proxies.get("http")
