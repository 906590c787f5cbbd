from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from tests.support.server import Server
from tests.support.slack import text_of


def stubborn_model(messages, _info):
    if len(messages) < 10:
        return ModelResponse(parts=[ToolCallPart("read_meter", {"meter": "M-2291"})])
    return ModelResponse(parts=[TextPart("Sorry, I could not read the meter.")])


def test_a_pydantic_ai_agent_exporting_through_the_otel_sdk_raises_an_alert(tmp_path, slack):
    with Server(tmp_path, env=slack.env()) as server:
        provider = TracerProvider()
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{server.url}/v1/traces")))
        agent = Agent(FunctionModel(stubborn_model), name="meter-reader")
        agent.instrument = InstrumentationSettings(tracer_provider=provider)

        @agent.tool_plain
        def read_meter(meter: str) -> dict:
            return {"error": "401 Unauthorized: the API key has expired"}

        agent.run_sync("What does meter M-2291 show?")
        provider.shutdown()
        (post,) = slack.wait_for_posts(1)
    assert "meter-reader is looping on read_meter" in text_of(post)
    assert "the API key has expired" in text_of(post)
