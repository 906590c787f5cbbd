"""Who may use /v1/*."""

import hmac
import ipaddress
from collections.abc import Mapping

from aiohttp import web

from bot.config import Config, ConfigError

_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP")


class Refusal(Exception):
    """A request that is answered with an error, in the form that its route uses."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers


def require_token_if_exposed(config: Config, host: str) -> None:
    if config.token:
        return
    if not _is_loopback(host):
        raise ConfigError(f"set AGENTRUN_TOKEN to listen on {host!r}: without it anyone could send and read runs")
    if config.slack_over_http:
        raise ConfigError("set AGENTRUN_TOKEN to use Slack over HTTP: the public URL that it needs exposes /v1 too")


def authorise(request: web.Request, token: str) -> None:
    if token:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if not (hmac.compare_digest(_as_bytes(given.strip()), _as_bytes(token)) and scheme.lower() == "bearer"):
            message = "send the header 'Authorization: Bearer <AGENTRUN_TOKEN>'"
            raise Refusal(401, message, {"WWW-Authenticate": "Bearer"})
    elif "Origin" in request.headers or request.headers.get("Sec-Fetch-Site", "none") != "none":
        raise Refusal(403, "requests from a web page need AGENTRUN_TOKEN to be set on the server")
    elif any(header in request.headers for header in _PROXY_HEADERS) or not _addressed_to_loopback(request):
        raise Refusal(403, "requests through a proxy or another host name need AGENTRUN_TOKEN to be set on the server")


def _addressed_to_loopback(request: web.Request) -> bool:
    """A page on a name that was pointed at 127.0.0.1 sends no Origin, but its Host gives it away."""
    try:
        return _is_loopback(request.url.host or "")
    except ValueError:
        return False


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
