"""What an error's words say about its kind, and which of them are safe to show."""

import re
from typing import Literal

from analyzers.lexicon import pattern, words
from analyzers.lexicon.results import REASON_PHRASE

FailureKind = Literal[
    "unknown-tool",
    "rate-limit",
    "timeout",
    "auth",
    "permission",
    "address",
    "unavailable",
    "not-found",
    "input",
    "command",  # What the agent ran failed; the tool that ran it did not.
    "refused",  # The service understood, and said no.
    "other",
]

STATUS = pattern(
    r"(?:^\W{0,3}|\b(?:https?(?:/[\d.]+)?|status|code|error|exception|returned|responded|response|with|got)(?: an?)?"
    r"[\W_]{1,4})([45]\d\d)\b(?![-.,/]\d| ?m?s\b| [a-z]+[^s]s\b)",
    rf"[(\[]([45]\d\d)[)\]]|\b([45]\d\d):? {REASON_PHRASE}",
    like="request failed with status code 400",
    unlike="the query returned 412 rows",
)
KIND_OF_STATUS: dict[int, FailureKind] = {
    400: "input",
    401: "auth",
    402: "refused",
    403: "permission",
    404: "not-found",
    408: "timeout",
    409: "refused",
    410: "not-found",
    422: "input",
    429: "rate-limit",
    504: "timeout",
}
# The first that matches decides.
KINDS: dict[FailureKind, re.Pattern[str]] = {
    "unknown-tool": pattern(
        r"not an? (?:valid|known|available|registered) (?:tool|function)|no ?such ?tool|no tool (?:named|called)",
        r"(?:unknown|invalid|undefined|unrecogni[sz]ed|unavailable) tool\b(?! (?:call|input|arg|param))",
        r"\btool (?:\S+ )?(?:was |is )?(?:not (?:found|registered)|does not exist)",
        like="unknown tool: fetch",
        unlike="invalid tool input",
    ),
    "rate-limit": pattern(
        r"rate.?limit|too many requests|throttl|resource.?exhausted", like="rate_limited", unlike="limit must be 5"
    ),
    "timeout": pattern(r"timed?[ _-]?out|deadline.?exceeded", like="timed out", unlike="time is invalid"),
    "auth": pattern(
        r"unauthori[sz]ed|authenticat|authed|invalid.(?:auth|grant)|credential|not (?:logged|signed) in|api.?key",
        r"(?<!page.)(?<!unexpected )\btoken\W(?:\w+ )?(?:expired|invalid|revoked)",
        r"(?:invalid|expired|missing|revoked).(?:access.|bearer.|auth.)?token\b",
        like="the token has expired",
        unlike="invalid page token",
    ),
    "permission": pattern(
        r"forbidden|permission|access.?(?:is )?denied|not authori[sz]ed|privilege|(?<!of )(?<!this )\bscopes?\b|_scope",
        like="missing scope orders:read",
        unlike="out of scope",
    ),
    "address": pattern(
        r"subdomain|\benotfound|nxdomain|getaddrinfo|name or service not known|(?:unknown|no such|resolve) host",
        r"certificate.verif|not configured|environment variable|name.not.resolved",
        like="could not resolve host",
        unlike="address is required",
    ),
    "unavailable": pattern(
        r"temporar|service.?(?:is )?unavailable|overloaded|server.?error|bad gateway|is (?:busy|down)|maintenance",
        r"connect(?:ion)?.?(?:error|refused|reset|aborted|closed|failed|lost)|(?:not|to|n't) connect|econn|unreachable",
        r"(?:again|retry) (?:later|in|after)|deadlock",
        like="connection reset",
        unlike="the seat is unavailable",
    ),
    "not-found": pattern(
        r"^(?!.*(?:field|column|propert|param|arg|option|attribute))"
        r".*(?:not.?found|no such|(?:does not|doesn't) exist|(?:not|n't|unable to) find|\bunknown (?!err)"
        r"|no encontrad)",
        like="board not found",
        unlike="no such column",
    ),
    "refused": pattern(
        r"declin|reject|refus|bounc|fraud|blocked|insufficient|not (?:allowed|permitted|eligible)|already",
        like="card declined",
        unlike="disk is full",
    ),
    "input": pattern(
        r"invalid|not (?:a )?valid|validation|required|missing|not provided|must |malformed|syntax|usage:",
        r"(?:unknown|no such|unrecogni[sz]ed|unexpected|keyword) (?:field|column|param|arg|key|propert|option)",
        r"\b(?:field|column|property) \S+ (?:does not |doesn't |not |was not )(?:exist|found)",
        like="unknown field 'mail'",
        unlike="unexpected token < in json",
    ),
}
OFFERS_OPTIONS = pattern(
    r"one of|choose from|(?:valid|allowed|accepted|permitted|possible|supported) (?:\w+ )?(?:values|options|are)"
    r"|enum|invalid choice",
    like="state must be one of open, closed",
    unlike="state is required",
)
CANCELLED = pattern(
    r"cancellederror|keyboardinterrupt|generatorexit|(?:cancell?ed|aborted) by (?:the )?(?:user|client)",
    like="asyncio.cancellederror",
    unlike="the order was cancelled",
)
TOO_LONG = pattern(
    r"context.(?:length|window)|too (?:long|many tokens)|maximum context",
    like="context_length_exceeded",
    unlike="no context",
)
NAMES_A_MODEL = pattern(r"\b(?:model|llm|openai|anthropic|gemini|bedrock)", like="openai.apierror", unlike="remodel")

# In the text's own case.
EXCEPTION_CLASS = pattern(
    r"\b(?:[a-z_]+\.)*(?:[A-Z]+[a-z0-9]*)+?(?:Error|Exception|Exceeded|Timeout|Exit|NotExist|Violation)\b",
    like="raised KeyError",
    unlike="raised by Dana",
)
SCOPE = pattern(
    r"\b[a-z][a-z_.-]{1,40}:(?:read|write|admin)[a-z_.:-]{0,40}\b|\b(?:read|write|admin):[a-z][a-z_-]{1,40}\b",
    like="missing scope orders:read",
    unlike="name:dana",
)
# The fixed wording of errors. None of these words can say who or what a run was about.
PLAIN_WORDS = words(
    """a aborted accepted access accessible account address after again all allowed already an and any api are arg
    argument arguments arithmetic at attachment attribute auth authenticate authenticated authentication authorization
    authorized availability available bad balance be because been before being between blocked body bounced broken busy
    but by call called calls can can't cannot card certificate character check choose client closed code column command
    configured conflict connect connection constraint content context could couldn't credential credentials credit
    currently data database date deadline deadlock declined defined delete denied deprecated did directory disabled disk
    do does doesn't don't down due duplicate during econnrefused econnreset element eligible email empty endpoint enoent
    enotfound enough entity environment error errors etimedout exceeded exceeds exception execute executing execution
    exhausted exist exists exit expected expired fail failed failing failure fatal field fields file for forbidden
    foreign format found fraud from full function funds gateway get getaddrinfo gone got grant has have header host http
    https id in incorrect index input insufficient integer internal invalid is isn't issue item it iteration iterations
    json key keyword large later length limit limited limits list llm load locked login long longer lookup lost
    maintenance malformed many match matching max maximum memory message method minimum missing model module more must
    name named needs network no non none not null number object occurred of offline on one only open operation option or
    out output over overloaded page parameter parameters parse password path payload payment permission permissions
    permitted please policy pool privilege privileges process property provide provided query quota range rate reached
    read record recursion redacted refused registered rejected relation request requests required requires reset resolve
    resource response result results retries retry returned revoked role row rows run running schema scope scopes server
    service session should size slow socket something specified ssl state status step steps string subdomain such
    supported syntax table temporarily than that the this throttled time timed timeout to token tokens too tool try
    turns type unable unauthorized unavailable undefined unexpected unique unknown unprocessable unreachable
    unrecognized unsupported update upstream url use user valid validation value values variable verification verify
    violates violation was went were while with without write wrong you your""",
    like="permission denied",
    unlike="maria diabetes",
)
