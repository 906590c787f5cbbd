"""The /v1 routes: runs and OTLP come in, diagnoses go out."""

import json
import time
from collections.abc import Awaitable, Callable
from functools import partial

import msgspec
from aiohttp import web
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceResponse,
)

from analyzers import Ending
from analyzers.traces import decode, decode_otlp
from bot.config import Config
from bot.sources.access import Refusal, authorise
from bot.sources.intake import Accepted, Intake
from bot.store import Db, Store, reviews, runs

JSON = "application/json"
PROTOBUF = "application/x-protobuf"
SHOWN_PROBLEMS = 100

Handler = Callable[[web.Request], Awaitable[web.Response]]


class Receivers:
    def __init__(self, store: Store, config: Config, intake: Intake) -> None:
        self._store = store
        self._token = config.token
        self._intake = intake

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/v1/traces", self._guarded(partial(self._post_otlp, logs=False), _otlp_error)),
            web.post("/v1/logs", self._guarded(partial(self._post_otlp, logs=True), _otlp_error)),
            web.post("/v1/metrics", self._guarded(_discard, _otlp_error)),
            web.post("/v1/runs", self._guarded(self._post_runs, _json_error)),
            web.get("/v1/runs/{trace_id:.+}", self._guarded(self._get_run, _json_error)),
        ]

    def _guarded(self, handler: Handler, explain: Callable[[web.Request, str], web.Response]) -> Handler:
        async def guarded(request: web.Request) -> web.Response:
            try:
                authorise(request.headers, self._token)
                response = await handler(request)
                self._intake.responses[response.status] += 1
            except Exception as error:
                path = "/".join(request.path.split("/")[:3])  # Without the trace id, which may name a person.
                refusal = self._intake.refuse(error, f"{request.method} {path}")
                response = explain(request, str(refusal))
                response.set_status(refusal.status)
                response.headers.update(refusal.headers or {})
            return response

        return guarded

    async def _post_otlp(self, request: web.Request, *, logs: bool) -> web.Response:
        if request.content_type not in (JSON, PROTOBUF, "application/protobuf"):
            raise Refusal(415, f"Content-Type must be {PROTOBUF} or {JSON}")
        is_json = request.content_type == JSON
        accepted = await self._intake.receive(request, partial(decode_otlp, is_json=is_json, logs=logs))
        reply = reply_to(accepted, logs=logs)
        if is_json:
            return web.json_response(text=MessageToJson(reply, indent=None))
        return web.Response(body=reply.SerializeToString(), content_type=PROTOBUF)

    async def _post_runs(self, request: web.Request) -> web.Response:
        accepted = await self._intake.receive(request, decode)
        problems = accepted.problems[:SHOWN_PROBLEMS]
        return web.json_response({"trace_ids": accepted.trace_ids, "rejected": accepted.rejected, "problems": problems})

    async def _get_run(self, request: web.Request) -> web.Response:
        return await self._store.read(_describe_run, request.match_info["trace_id"])


def reply_to(accepted: Accepted, *, logs: bool) -> Message:
    """Log records of no use to us are not called rejected, or exporters would warn of each batch."""
    reply = ExportLogsServiceResponse() if logs else ExportTraceServiceResponse()
    if accepted.problems:
        setattr(reply.partial_success, "rejected_log_records" if logs else "rejected_spans", accepted.rejected)
        reply.partial_success.error_message = "; ".join(accepted.problems[:SHOWN_PROBLEMS])
    return reply


async def _discard(request: web.Request) -> web.Response:
    """Exporters send metrics to the same endpoint, and print an error for each batch that is refused."""
    await request.release()
    return web.json_response({}) if request.content_type == JSON else web.Response(content_type=PROTOBUF)


def _describe_run(db: Db, trace_id: str) -> web.Response:
    trace = reviews.find(db, trace_id)
    if trace is None:
        return web.json_response({"error": "no run has this trace id"}, status=404)
    if trace.set_aside:
        return web.json_response({"status": f"set aside: {trace.set_aside}"}, status=202)
    record = runs.find(db, trace_id)
    if trace.changed or record is None:
        return web.json_response({"status": "waiting for more spans, or for its review"}, status=202)
    diagnosis = record.diagnosis
    quiet = time.time() >= record.seen_at + reviews.QUIET_SECONDS + 1  # The review that follows takes a moment.
    if diagnosis.ending is Ending.RUNNING and not diagnosis.alerts and not quiet:
        return web.json_response({"status": "still running"}, status=202)
    return web.json_response(text=json.dumps(msgspec.to_builtins(diagnosis)))


def _json_error(request: web.Request, message: str) -> web.Response:
    return web.json_response({"error": message})


def _otlp_error(request: web.Request, message: str) -> web.Response:
    if request.content_type != PROTOBUF:
        return web.json_response({"message": message})
    # OTLP asks for a google.rpc.Status. Its message is field 2, as here, which saves a dependency.
    status = ExportTracePartialSuccess(error_message=message)
    return web.Response(body=status.SerializeToString(), content_type=PROTOBUF)
