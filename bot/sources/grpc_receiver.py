"""OTLP over gRPC, with the token, limits and durability of the HTTP routes."""

import asyncio
import os
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # Its core would print what we report ourselves. Read on import.

import grpc

from analyzers.traces import decode_otlp
from analyzers.traces.limits import MAX_BODY_BYTES
from bot.sources.access import Refusal, authorise
from bot.sources.intake import STALLED_SECONDS, Intake
from bot.sources.receivers import reply_to

# A message is held whole once it is read, so the others wait unread.
CONCURRENT_READS = 8
GRACE_SECONDS = 2

_SERVICES = {
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
    "metrics": "opentelemetry.proto.collector.metrics.v1.MetricsService",
}
_CODES = {
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    503: grpc.StatusCode.UNAVAILABLE,  # The one that exporters send again.
}
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_BODY_BYTES),  # It holds after inflating too.
    ("grpc.so_reuseport", 0),  # Or a port that is taken would be shared, and half of the spans go elsewhere.
]

Context = grpc.aio.ServicerContext[bytes, bytes]


class GrpcReceiver:
    def __init__(self, intake: Intake, token: str) -> None:
        self._intake = intake
        self._token = token
        self._reads = asyncio.Semaphore(CONCURRENT_READS)
        self._server = grpc.aio.server(options=_OPTIONS)
        for signal, service in _SERVICES.items():
            # The same on the wire as a unary method, but called before the message is read, when it can be refused.
            export: Any = grpc.stream_unary_rpc_method_handler(partial(self._export, signal))
            self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {"Export": export})])

    async def start(self, host: str, port: int) -> int | None:
        """The port that it listens on, or None if it cannot have the one that was asked for."""
        try:
            port = self._server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host or '[::]'}:{port}")
        except RuntimeError:
            return None
        await self._server.start()
        return port

    async def stop(self) -> None:
        await self._server.stop(GRACE_SECONDS)

    async def _export(self, signal: str, _: AsyncIterator[bytes], context: Context) -> bytes:
        try:
            authorise({name: str(value) for name, value in context.invocation_metadata() or ()}, self._token)
            reply = await self._accept(signal, await self._read(context))
        except Exception as error:
            refusal = self._intake.refuse(error, f"{signal} over gRPC")
            await context.abort(_CODES.get(refusal.status, grpc.StatusCode.INVALID_ARGUMENT), str(refusal))
        self._intake.responses[200] += 1
        return reply

    async def _read(self, context: Context) -> bytearray:
        try:
            async with asyncio.timeout(STALLED_SECONDS), self._reads:
                message = await context.read()
        except TimeoutError as error:
            raise Refusal(503, "the message did not arrive in time; send it again") from error
        if not isinstance(message, bytes):
            raise Refusal(413, f"the message is cut short or over {MAX_BODY_BYTES >> 20} MiB; send smaller batches")
        return bytearray(message)

    async def _accept(self, signal: str, message: bytearray) -> bytes:
        if signal == "metrics":
            return b""
        logs = signal == "logs"
        accepted = await self._intake.accept(message, "", partial(decode_otlp, is_json=False, logs=logs))
        return reply_to(accepted, logs=logs).SerializeToString()
