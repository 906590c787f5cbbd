"""The manifest from which Slack creates the app."""

import json
import re
from pathlib import Path
from urllib.parse import quote

_PACKAGED = Path(__file__).parents[1] / "manifest.yml"
_IN_CHECKOUT = Path(__file__).parents[2] / "manifest.yml"


def manifest_text(events_url: str | None = None) -> str:
    """For Socket Mode or, given the public address of /slack/events, for HTTP."""
    text = (_PACKAGED if _PACKAGED.exists() else _IN_CHECKOUT).read_text(encoding="utf-8")
    if not events_url:
        return text
    url = json.dumps(events_url)
    return (
        text.replace("socket_mode_enabled: true", "socket_mode_enabled: false")
        .replace("    is_enabled: true\n", f"    is_enabled: true\n    request_url: {url}\n")
        .replace("    - command: /agentrun\n", f"    - command: /agentrun\n      url: {url}\n")
    )


def creation_link(manifest: str) -> str:
    without_comments = re.sub(r" # .*", "", manifest)
    return f"https://api.slack.com/apps?new_app=1&manifest_yaml={quote(without_comments, safe='')}"
