"""Why input was refused. A message names the place and the cause, and never repeats the content."""


class BadInput(ValueError):
    """The input is in no format that we read, or breaks its format's rules."""


class TooLarge(BadInput):
    """The input is past one of the limits in `analyzers.traces.limits`."""


def unknown_format() -> BadInput:
    return BadInput(
        "no known format: expected a transcript with `messages` or `contents`, `steps` that each have a `kind`, OTLP, "
        "a Langfuse, LangSmith, Phoenix or LiteLLM export, or a Claude Code or Codex session"
    )
