"""Standard output, and the log: no secrets in it, and nothing that a terminal would act on."""

import io
import logging
import sys

from bot.privacy import scrub
from bot.slack.text import printable


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Indented, so that a line break in a trace cannot pass for a new entry.
        return printable(scrub(super().format(record))).replace("\n", "\n  ")


def set_up_output(level: int = logging.WARNING) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # The locale may have no emoji, or no letters for a trace's text.
    handler = logging.StreamHandler()
    handler.setFormatter(_SafeFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(level)
