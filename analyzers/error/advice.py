"""What to do about each kind of failure."""

import re

from analyzers.evidence.calls.error_text import Failure, Kind
from analyzers.wording import quote

_SCOPE = re.compile(r"\b[a-z][\w.-]{1,40}:(?:read|write|admin)[\w.:-]{0,40}|\b(?:read|write|admin):[a-z][\w.-]{1,40}")

_IN_WORDS: dict[Kind, str] = {
    "unknown-tool": "The model wants a tool that it does not have",
    "rate-limit": "The tool is being rate-limited",
    "timeout": "The tool times out",
    "auth": "The tool's credentials are rejected",
    "permission": "The tool lacks a permission",
    "address": "The tool has a wrong address or lacks a setting",
    "unavailable": "The service behind the tool is down",
    "not-found": "The agent asks for something that does not exist",
    "input": "The tool rejects the model's input",
    "command": "A command that the agent runs is failing",
    "other": "The tool gives the same error each time",
}
_REMEDIES: dict[Kind, str] = {
    "unknown-tool": "Attach a tool named {tool}, or list the real tools in the prompt and say which one does this job",
    "rate-limit": "Back off and retry inside {tool}, honouring Retry-After, or raise its quota",
    "timeout": "Find why {tool} times out: narrow its input, or give it longer",
    "auth": "Renew or correct the API key or token that {tool} uses",
    "permission": "Grant {access} to the credentials that {tool} uses",
    "address": "Check the base URL, subdomain and environment variables that {tool} is set up with",
    "unavailable": "Check the service behind {tool}, and retry with back-off in code, not through the model",
    "not-found": "Check the id that {tool} is given. If it is made up, put the real one or its lookup in the prompt",
    "input": "Put the valid field names and values, with one example call, in the description of {tool}",
    "command": "Try what the agent runs through {tool} in its own environment: packages, paths and directory",
    "other": "Mend the error in {tool}, or make its message say what the model should do instead",
}


def in_words(failure: Failure) -> str:
    return _IN_WORDS[failure.kind]


def remedy(failure: Failure, tool: str) -> str:
    scope = _SCOPE.search(failure.text)
    access = f"the scope {quote(scope[0])}" if scope else "the missing scope or role"
    return _REMEDIES[failure.kind].format(tool=tool, access=access)


def error_words(failure: Failure) -> str:
    """The error as it follows "failed with"."""
    if not failure.text:
        return f"HTTP {failure.status}" if failure.status else "an error that the trace does not give"
    unsaid = failure.status and str(failure.status) not in failure.text
    words = quote(failure.text.rstrip("."))
    return f"HTTP {failure.status} {words}" if unsaid else words
