"""Why input was refused. A message names the place and the cause, and never repeats the content."""


class BadInput(ValueError):
    """The input is in no format that we read, or breaks its format's rules."""


class TooLarge(BadInput):
    """The input is past one of the limits in `analyzers.traces.limits`."""
