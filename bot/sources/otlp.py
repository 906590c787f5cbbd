"""What OTLP asks of a receiver, over HTTP and gRPC alike."""

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from bot.sources.intake import Accepted

SHOWN_PROBLEMS = 100


def reply_to(accepted: Accepted, *, logs: bool) -> Message:
    """Log records of no use to us are not called rejected, or exporters would warn of each batch."""
    reply = ExportLogsServiceResponse() if logs else ExportTraceServiceResponse()
    if accepted.problems:
        setattr(reply.partial_success, "rejected_log_records" if logs else "rejected_spans", accepted.rejected)
        reply.partial_success.error_message = "; ".join(accepted.problems[:SHOWN_PROBLEMS])
    return reply
