"""Arguments in which the model left a gap instead of a value."""

from analyzers.evidence.text.patterns import any_of

_PLACEHOLDER = any_of(
    r"<[a-z][\w'-]*[_ ][\w' -]+>|<\w*(?:id|name|email|address|date)>|\{\{? ?[a-z_][\w.\[\] ]*\}\}?|\$\{[\w.]+\}"
    r"|\[(?:insert|your|enter|\w+[ _](?:id|name|email|address))[\w' ]*\]|(?:your|insert|replace)[_-][\w-]+|\w+[_-]here"
    r"|placeholder\w*|\w+_placeholder|x{3,}|/?path/to/.*"
)
_BLANK = any_of(r"\{\{ ?[\w.]{1,40} ?\}\}|\[(?i:insert [\w ]{1,40}|(?!your)\w{1,20}[ _](?:name|id|number))\]")
_NO_VALUE = ("unknown", "n/a", "tbd", "todo", "string", "id", "?", "...")


def is_placeholder(text: str) -> bool:
    """Whether lower-case text is plainly one, whatever field it is in."""
    return bool(_PLACEHOLDER.fullmatch(text))


def describes_a_value(text: str) -> bool:
    """Whether lower-case text says what should be there, which in an id's field makes it a placeholder."""
    return text in _NO_VALUE or text.endswith(("_id", " id", "_email", " email", "email address"))


def blanks_in(message: str) -> list[str]:
    """The parts of a template that were not filled in."""
    return _BLANK.findall(message)
