"""Python objects that a sender wrote with `repr`, such as `Message(role=<Role.USER: 'user'>, parts=(...))`."""

import ast
import re
import warnings
from typing import Any

from analyzers.traces.values import LONGEST_REPR, as_text, parsed, storable

_STRING = r"""(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
# What Python cannot parse stands in angle brackets. An enum's member has its value there.
_STRING_OR_OPAQUE = re.compile(rf"({_STRING})|<[\w.]++: ({_STRING})>|<[^<>]*+>")


def parsed_object(text: Any) -> dict[str, Any] | None:
    """Each object as a dictionary of its fields. Nothing is run. None if the text is no such thing."""
    if not isinstance(text, str) or len(text) > LONGEST_REPR:
        return None
    source = _STRING_OR_OPAQUE.sub(lambda match: match[1] or match[2] or "None", text)
    try:
        with warnings.catch_warnings(action="ignore"):
            fields = parsed(as_text(storable(_value(ast.parse(source, mode="eval").body))))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _value(node: ast.expr | None) -> Any:
    if isinstance(node, ast.Call):
        return {keyword.arg: _value(keyword.value) for keyword in node.keywords}
    if isinstance(node, ast.Dict):
        return {str(_value(key)): _value(value) for key, value in zip(node.keys, node.values, strict=True)}
    if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        return [_value(item) for item in node.elts]
    return ast.literal_eval(node) if isinstance(node, (ast.Constant, ast.UnaryOp)) else None
