"""How findings tell of a failure, and what to do about each kind."""

from analyzers.diagnosis import Finding
from analyzers.facts.errors import CallFailure
from analyzers.lexicon.errors import SCOPE, TOO_LONG, FailureKind
from analyzers.wording import quote

_IN_WORDS: dict[FailureKind, str] = {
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
    "refused": "The service behind the tool turns the request down",
    "other": "The tool gives the same error each time",
}
_REMEDIES: dict[FailureKind, str] = {
    "unknown-tool": "Attach a tool named {tool}, or list the real tools in the prompt and say which one does this job",
    "rate-limit": "Back off and retry inside {tool}, honouring Retry-After, or raise its quota",
    "timeout": "Find why {tool} times out: narrow its input, or give it longer",
    "auth": "Renew or correct the API key or token that {tool} uses",
    "permission": "Grant {access} to the credentials that {tool} uses",
    "address": "Check the base URL, subdomain and environment variables that {tool} is set up with",
    "unavailable": "Check the service behind {tool}, and retry with back-off in code, not through the model",
    "not-found": "Check the id or address given to {tool}. If it is made up, say in the prompt where to get it",
    "input": "Put the valid field names and values, with one example call, in the description of {tool}",
    "command": "Try what the agent runs through {tool} in its own environment: packages, paths and directory",
    "refused": "Find out why {tool} was refused, and tell the agent what to do then. Do not override a refusal",
    "other": "Mend the error in {tool}, or make its message say what the model should do instead",
}
_MODEL_REMEDIES: dict[FailureKind, str] = {
    "rate-limit": "Raise the model's rate limit or quota, or run fewer agents at once",
    "auth": "Renew or correct the model provider's API key",
    "permission": "Give the API key access to this model",
    "address": "Check the model client's base URL",
    "not-found": "Check the model's name: it may have been retired",
    "input": "Compare the request with what this model accepts: its parameters, tool schemas and order of messages",
    "timeout": "Give the model client a longer timeout, or stream the answer",
}
CALL_AS_TEXT = (
    "Check that the tools are passed in the request's tools field, and that the model supports tool calling",
    "On a self-hosted model, check the chat template and the tool-call parser",
    "Remove examples of calls written as text from the prompt",
)


def in_words(failure: CallFailure) -> str:
    return _IN_WORDS[failure.kind]


def remedy(failure: CallFailure) -> str:
    scope = SCOPE.search(failure.text)
    access = f"the scope {quote(scope[0])}" if scope else "the missing scope or role"
    return _REMEDIES[failure.kind].format(tool=failure.tool, access=access)


def lasting_remedies(failure: CallFailure) -> list[str]:
    return [remedy(failure), f"Call {failure.tool} by hand with the agent's own settings to confirm the fix"]


def model_remedies(failure: CallFailure) -> list[str]:
    if TOO_LONG.search(failure.text.lower()):
        return ["Shorten tool results, and summarise old turns", "Use a model with a larger context window"]
    then = "Retry model calls with back-off, and set a fallback model" if failure.transient else "Then run it again"
    return [_MODEL_REMEDIES.get(failure.kind, "Check the model provider's status page"), then]


def error_words(failure: CallFailure) -> str:
    """The safe part of the error, as it follows "failed with"."""
    safe, status = failure.safe, failure.status
    if safe and safe != str(status):
        return f"HTTP {status} {quote(safe)}" if status and str(status) not in safe else quote(safe)
    if status:
        return f"HTTP {status}"
    return "an error whose words are only in its steps" if failure.text else "an error that the trace does not give"


def due_to(failure: CallFailure | None, finding: Finding) -> Finding:
    """The finding with the failure behind it, if there is one: its safe part as data, and all of it in private."""
    if failure:
        finding.status, finding.error = failure.status, failure.safe
        if failure.text.rstrip(".") != failure.safe:
            finding.private.append(f"The error: {quote(failure.text, 300)}")
    return finding
