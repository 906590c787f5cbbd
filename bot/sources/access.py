"""Who may use /v1/*."""

import hmac
import ipaddress
import logging
from collections.abc import Mapping
from urllib.parse import urlsplit

from bot.config import Config, ConfigError

log = logging.getLogger(__name__)

# Short, because Python's exporter gives up 10 s after its first try.
RETRY_AFTER = {"Retry-After": "2"}

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")


class Refusal(Exception):
    """A request that is answered with an error, in the form that its route uses."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers

    @staticmethod
    def of(error: Exception, what: str) -> "Refusal":
        """Logs why a request failed, and gives the answer for it."""
        if isinstance(error, Refusal):
            log.warning("Refused %s with %d: %s", what, error.status, error)
            return error
        # Exporters throw a batch away after a 500, but send it again after a 503.
        log.error("Failed to handle %s", what, exc_info=error)
        return Refusal(503, "the server failed to handle this; its log says why", RETRY_AFTER)


def require_token_if_exposed(config: Config, host: str) -> None:
    if config.token:
        return
    if not _is_loopback(host):
        raise ConfigError(f"set AGENTRUN_TOKEN to listen on {host!r}: without it anyone could send and read runs")
    if config.slack_over_http:
        raise ConfigError("set AGENTRUN_TOKEN to use Slack over HTTP: the public URL that it needs exposes /v1 too")


def authorise(headers: Mapping[str, str], token: str) -> None:
    """For HTTP's headers or gRPC's metadata."""
    if token:
        # OTEL_EXPORTER_OTLP_HEADERS spells a space as %20, which Claude Code passes on as it is.
        scheme, _, given = headers.get("authorization", "").replace("Bearer%20", "Bearer ", 1).partition(" ")
        if not (hmac.compare_digest(_as_bytes(given.strip()), _as_bytes(token)) and scheme.lower() == "bearer"):
            message = "send the header 'Authorization: Bearer <AGENTRUN_TOKEN>'"
            raise Refusal(401, message, {"WWW-Authenticate": "Bearer"})
    elif "origin" in headers or headers.get("sec-fetch-site", "none") != "none":
        raise Refusal(403, "requests from a web page need AGENTRUN_TOKEN to be set on the server")
    elif any(header in headers for header in _PROXY_HEADERS) or not _addressed_to_loopback(headers):
        raise Refusal(403, "requests through a proxy or another host name need AGENTRUN_TOKEN to be set on the server")


def _addressed_to_loopback(headers: Mapping[str, str]) -> bool:
    """A page on a name that was pointed at 127.0.0.1 sends no Origin, but its Host gives it away."""
    try:
        return _is_loopback(urlsplit("//" + headers.get("host", "localhost")).hostname or "")
    except ValueError:
        return False


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
