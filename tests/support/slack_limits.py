"""Slack's limits on messages and modals, written without reference to the bot's own constants."""

import re

TOTAL_CHARACTERS = 13_000
_BLOCK_TYPES = {"section", "header", "context", "actions", "divider", "input", "data_visualization"}
_OPTIONS = {"checkboxes": 10, "radio_buttons": 10, "static_select": 100, "overflow": 5}
_STRINGS = {"block_id": 255, "action_id": 255, "callback_id": 255, "url": 3000, "private_metadata": 3000}


def objects(value):
    """Every JSON object within a value."""
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(child)


def text_objects(value):
    return [found for found in objects(value) if found.get("type") in ("plain_text", "mrkdwn")]


def message_error(payload, *, update=False):
    """The error that Slack would answer with, and why; or None."""
    text, blocks = payload.get("text") or "", payload.get("blocks") or []
    if not text and not blocks:
        return "no_text", "neither text nor blocks"
    if len(text.encode(errors="replace")) > 4000 if update else len(text) > 40_000:
        return "msg_too_long", f"text of {len(text)} characters"
    if problem := next(_problems(blocks, 50), None):
        return "invalid_blocks", problem
    if (total := sum(len(found["text"]) for found in text_objects(blocks))) > TOTAL_CHARACTERS:
        return "msg_blocks_too_long", f"{total} characters"
    return None


def view_error(view):
    problems = [*_problems(view["blocks"], 100), *_object_problems(view)]
    problems += [
        f"{key} too long" for key in ("title", "submit", "close") if len(view.get(key, {}).get("text", "")) > 24
    ]
    if "submit" not in view and any(block["type"] == "input" for block in view["blocks"]):
        problems.append("an input needs a submit button")
    return ("invalid_arguments", problems[0]) if problems else None


def live_syntax(payload):
    """Every mention and link that Slack would make of a message."""
    found = []
    for markup in ({"text": payload.get("text") or ""}, *(t for t in text_objects(payload) if t["type"] == "mrkdwn")):
        found += [token for token in re.findall("<[^<>]*>", markup["text"]) if not token.startswith("<!date^")]
        if not markup.get("verbatim"):
            bare = r"\w+://\S+|\w+\.[a-z]{2,}" + (r"|(?<![\w<])[@#][a-z]+" if "type" in markup else "")
            found += re.findall(bare, markup["text"])
    return found


def _problems(blocks, most):
    if len(blocks) > most:
        yield f"{len(blocks)} blocks"
    if _repeats(blocks, "block_id"):
        yield "a block_id is repeated"
    for block in blocks:
        kind, elements, fields = block.get("type"), block.get("elements", []), block.get("fields", [])
        if kind not in _BLOCK_TYPES:
            yield f"unknown block {kind}"
        if kind == "header" and (block["text"]["type"] != "plain_text" or len(block["text"]["text"]) > 150):
            yield "bad header"
        if kind == "section" and not (block.get("text") or fields):
            yield "empty section"
        if len(fields) > 10 or any(len(field["text"]) > 2000 for field in fields):
            yield "too many or too long fields"
        if kind in ("context", "actions") and not 0 < len(elements) <= (10 if kind == "context" else 25):
            yield f"{kind} of {len(elements)} elements"
        if _repeats(elements, "action_id"):
            yield "an action_id is repeated"
        if kind == "data_visualization":
            yield from _chart_problems(block)
    for found in objects(blocks):
        yield from _object_problems(found)


def _object_problems(found):
    kind = found.get("type")
    yield from (f"{key} too long" for key, most in _STRINGS.items() if len(found.get(key, "")) > most)
    if any(isinstance(value, str) and re.search("[\ud800-\udfff]", value) for value in found.values()):
        yield "a lone surrogate"
    if kind in ("plain_text", "mrkdwn") and not 0 < len(found["text"]) <= 3000:
        yield f"text of {len(found['text'])} characters"
    if kind == "button" and (len(found["text"]["text"]) > 75 or not 0 < len(found.get("value", "-")) <= 2000):
        yield "bad button"
    if kind in _OPTIONS:
        options = found["options"]
        if not 0 < len(options) <= _OPTIONS[kind] or _repeats(options, "value"):
            yield f"bad options of {kind}"
        for option in options:
            labels = [option[part]["text"] for part in ("text", "description") if part in option]
            if max(map(len, labels)) > 75 or len(option["value"]) > 150:
                yield "option too long"
        initial = [found["initial_option"]] if "initial_option" in found else found.get("initial_options")
        if initial is not None and not (initial and all(option in options for option in initial)):
            yield "an initial option is not on offer"


def _chart_problems(block):
    series, categories = block["chart"]["series"], block["chart"]["axis_config"]["categories"]
    if len(block["title"]) > 50 or not 0 < len(series) <= 12 or not 0 < len(categories) <= 20:
        yield "chart too large"
    if any(len(label) > 20 for label in (*categories, *(one["name"] for one in series))):
        yield "chart label too long"
    if any([point["label"] for point in one["data"]] != categories for one in series):
        yield "a series does not have one point for each category"


def _repeats(items, key):
    values = [item[key] for item in items if key in item]
    return len(values) != len(set(values))
