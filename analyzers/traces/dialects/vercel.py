"""The Vercel AI SDK up to version 6. Version 7 writes the GenAI conventions."""

from analyzers.traces.dialects.reading import Reading
from analyzers.traces.span import Span
from analyzers.traces.values import as_name, as_number, first

MARKERS = ("ai.operationId",)


def read(span: Span) -> Reading:
    attributes = span.attributes
    get = attributes.get
    operation = as_name(get("ai.operationId"))
    reading = Reading(agent=get("ai.telemetry.functionId"))
    if operation == "ai.toolCall":
        reading.kind, reading.name, reading.call_id = "tool", get("ai.toolCall.name"), get("ai.toolCall.id")
        reading.input = first(attributes, "ai.toolCall.args", "ai.toolCall.input")
        reading.output = first(attributes, "ai.toolCall.result", "ai.toolCall.output")
    elif operation.startswith(("ai.generate", "ai.stream")):
        reading.kind = "model" if operation.endswith((".doGenerate", ".doStream")) else "agent"
        reading.input, reading.tools = first(attributes, "ai.prompt.messages", "ai.prompt"), get("ai.prompt.tools")
        text, calls = first(attributes, "ai.response.text", "ai.response.object"), get("ai.response.toolCalls")
        if text is not None or calls is not None:
            reading.output = [{"role": "assistant", "content": text, "tool_calls": calls}]
        reading.model, reading.finish_reason = get("ai.model.id"), get("ai.response.finishReason")
        reading.input_tokens = first(attributes, "ai.usage.inputTokens", "ai.usage.promptTokens")
        reading.output_tokens = first(attributes, "ai.usage.outputTokens", "ai.usage.completionTokens")
        milliseconds = as_number(get("ai.response.msToFirstChunk"))
        reading.first_token_seconds = None if milliseconds is None else milliseconds / 1000
    else:
        reading.kind = "other"
    return reading
