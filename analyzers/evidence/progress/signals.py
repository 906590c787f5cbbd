"""What a successful result says about the work: done, still pending, or still wrong."""

from analyzers.evidence.calls.arguments import Arguments
from analyzers.evidence.text.patterns import any_of, either

_HEAD = 300  # A result states its outcome first or, as test runners do, last.
_LABEL = 30  # A key, a direction or the caption of a button.
_SHORT = 400  # A receipt or a status report is no longer than this.
_RECORD = 4000  # One record, which may give its state anywhere.

_DID = either(
    "created|added|inserted|opened|filed|placed|issued|booked|confirmed|reserved|scheduled|charged|refunded",
    "updated|edited|patched|applied|assigned|moved|renamed|deleted|removed|cancell?ed|affected",
    "saved|written|wrote|appended|uploaded|stored|recorded|logged|noted|committed|pushed",
    "sent|posted|submitted|published|forwarded|accepted|succeeded|started|restarted|launched",
    "clicked|typed|filled|pressed|scrolled",
)
_DONE = any_of(
    r"^\W*(?:okay|done|true)\W*$|^\W?ok\b|(?:status|result)\W{1,4}(?:ok|done)\W*$",
    r"\b(?:ok|success|acknowledged)\W{1,4}true|\bsuccess(?:ful|fully)?\b(?!\W{1,4}(?:false|rate))",
    rf"\b{_DID}\b(?!\W{{2,4}}(?:\d{{4}}-|false|null)| (?:on|by)\b)",  # But not as the name of a record's field.
    r"\bpid\W{1,3}\d|^\[\d+\] \d+",  # A process was started.
)
_BARE_REFERENCE = any_of(r"0\d{3,}|[a-z]+[-_]\w*\d\w*|[0-9a-f-]{32,64}", r"https?://\S+/\d+|[\w.:/-]*/[\w.-]+\.\w{2,4}")
_SILENT = any_of(
    r"^(?:|\{\}|null|none|exit.?code\W{1,3}0)$",
    r"\b(?:no|any|without) output|printed nothing",
    r"""(?:stdout|output)["']: ?(?:""|'')""",
)

_WAITING = either(
    "pending|queued|in.queue|waiting|awaiting|running|working|in.?progress|processing|executing",
    "starting|building|deploying|provisioning|creating|containercreating|initiali[sz]ing|preparing",
    "loading|updating|rendering|generating|indexing|syncing",
)
_HANDED_IN = r"(?:in|under).review|submitted|requested|202\b|started\W*$"
_NOT_YET = r"not.(?:yet|ready)|not (?:\w+ ){1,2}yet|still (?:\w+ing|in progress)"
_TOO_EARLY = any_of(_NOT_YET)
_STATE_IS_WAITING = any_of(
    rf"(?:status(?:.?code)?|state|phase)\W{{1,6}}(?:{_WAITING}|{_HANDED_IN})",
    r"(?:done|ready|completed?|finished)\W{1,4}false",
    rf"{_NOT_YET}|no \w+ yet|check (?:back|again)|please wait",
)
_SAYS_WAITING = any_of(  # But not of running shoes or a processing fee.
    rf"\b(?:is|are|currently) {_WAITING}\b",
    rf"\b{_WAITING}\b(?! (?!on |in |for |at |since )[a-z])",
    r"^(?:a?waiting|pending|waited|slept)\b",
)
_VALUE_IS_WAITING = any_of(rf"""["']{_WAITING}\w{{0,20}}["'](?!: ?(?:0|false))""")

_STATE_IS_NOT_FINAL = any_of(
    r"(?:status|state|phase|stage)\W{1,6}+(?!ok|succe|done|complete|finished|fail|error|closed|cancel|sent|deliver)[a-z]"
)

_HINTS_OF_TROUBLE = ("fail", "error", "exception", "traceback", "not ok", "false")  # Quicker than the pattern.
_STILL_WRONG = any_of(
    r"\b[1-9]\d* (?:\w+ ){0,2}(?:fail(?:ed|ing|ures?)|errors?)\b",
    r"\bFAIL(?:ED|URES?)?\b(?!\W{1,3}0)|Traceback \(|\bnot ok\b",
    r"(?:Error|Exception|error)(?:: \S| \w+\d:)",
    r"(?i:\b(?:fail(?:ed|ures|ing)|errors)\W{1,4}[1-9]|\bfail(?:ed|ures|ing)\W{1,3}\[\s*[^\]\s])",
    r"(?i:(?:passed|healthy)\W{1,4}false)",
    r"(?i:(?<!no )(?<!\b0 )\b(?:tests?|build|compilation|checks?|status|result)\W{1,4}(?:still |is |are )?fail)",
)
_ALL_GOOD = any_of(r"\b(?:pass(?:ed|ing)?|ok|success\w*|succeeded|clean|healthy|valid)\b")
_STEPWISE = any_of(
    r"scroll|\bpress|keypress|_press|arrow|\b(?:next|down|left|right|forward|tab|more)\b",
    r"(?<![a-z]-)(?<!catch )(?<!follow )(?<!sign )(?<!set )\bup\b",
)


def is_receipt(result: str) -> bool:
    """Whether a result only acknowledges that something was done."""
    text = result.strip().lower() if len(result) <= _SHORT else "["
    return not text.startswith("[{") and bool(_DONE.search(text) or _BARE_REFERENCE.fullmatch(text.strip("\"'")))


def is_silent(result: str) -> bool:
    """Whether the call returned no value at all, as many commands do when they work."""
    return is_brief(result) and bool(_SILENT.search(result.strip().lower()))


def is_pending(result: str) -> bool:
    head = result[: 2 * _SHORT].lower().replace("_in_progress", " in_progress")
    in_brief = _VALUE_IS_WAITING if head.startswith(("{", "[")) else _SAYS_WAITING
    return bool(_STATE_IS_WAITING.search(head) or (is_brief(result) and in_brief.search(head)))


def may_yet_change(result: str) -> bool:
    """Whether a result is blank, or gives a state that is not plainly the last."""
    return not result.strip() or bool(_STATE_IS_NOT_FINAL.search(result[:_RECORD].lower()))


def is_too_early(error: str) -> bool:
    return bool(_TOO_EARLY.search(error.lower()))


def is_brief(result: str) -> bool:
    return len(result) <= _SHORT


def is_still_wrong(result: str) -> bool:
    """Whether a call that worked reports that something else does not, as a test run does."""
    text = result if len(result) <= 2 * _HEAD else f"{result[:_HEAD]}\n{result[-_HEAD:]}"
    return any(map(text.lower().__contains__, _HINTS_OF_TROUBLE)) and bool(_STILL_WRONG.search(text))


def is_all_good(result: str) -> bool:
    return bool(_ALL_GOOD.search(result[-_HEAD:].lower()))


def is_stepwise(arguments: Arguments, result: str) -> bool:
    """Whether the call moves on from wherever the last one stopped, as a key press does."""
    said = " ".join([result[:_LABEL], *(text for text in arguments.values() if len(text) < _LABEL)])
    return bool(_STEPWISE.search(said.lower())) or (not arguments and len(result.split()) < 2)
