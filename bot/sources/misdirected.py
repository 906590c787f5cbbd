"""One plain line in the log, in place of aiohttp's traceback, when what reaches the HTTP port is not HTTP."""

import logging
import time

from aiohttp.http import HttpProcessingError

log = logging.getLogger(__name__)

# An exporter tries again every second or so.
REPEAT_SECONDS = 600

_GRPC = (
    "An exporter is sending gRPC to the HTTP port. Point it at the gRPC port (4317 by default), "
    "or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
)
_OTHER = "What came to the HTTP port was not plain HTTP. If it is an exporter, its endpoint must begin with http://"


def server_log() -> logging.Logger:
    """For aiohttp's server to write to."""
    logger = logging.Logger("aiohttp.server")  # Its debug level must be on, which has to leave the shared one alone.
    logger.addHandler(_Explainer())
    return logger


class _Explainer(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if not isinstance(error, HttpProcessingError):
            if log.isEnabledFor(record.levelno):
                log.handle(record)
            return
        advice = _GRPC if "PRI" in error.message else _OTHER
        if time.monotonic() >= self._quiet_until.get(advice, 0):
            self._quiet_until[advice] = time.monotonic() + REPEAT_SECONDS
            log.warning(advice)
