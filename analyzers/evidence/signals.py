"""What a successful result says about the work: done, still pending, or still wrong."""

import re

from analyzers.evidence.arguments import Arguments

_HEAD = 300  # A result states its outcome first or, as test runners do, last.
_LABEL = 30  # A key, a direction or the caption of a button.
_SHORT = 400  # A receipt or a status report is no longer than this.

_DONE = re.compile(
    r"^\W*(?:ok|okay|done|true)\W*$|^ok\b|\bpid\W{1,3}\d|^\[\d+\] \d+|\b(?:ok|success|acknowledged)\W{1,4}true|(?:status|result)\W{1,4}(?:ok|done)\W*$"
    r"|\bsuccess(?:ful|fully)?\b(?!\W{1,4}(?:true|false|rate))"
    r"|\b(?:created|added|inserted|updated|deleted|removed|saved|written|wrote|appended|sent|posted|submitted|booked"
    r"|scheduled|cancell?ed|applied|edited|patched|uploaded|stored|recorded|logged|noted|started|restarted|launched|charged"
    r"|refunded|issued|published|forwarded|assigned|moved|renamed|committed|pushed|accepted|affected|clicked|typed|filled"
    r"|pressed|scrolled|succeeded)\b(?!\W{1,4}(?:\d{4}-|false|null)| (?:at|on|by)\b)"
)
_BARE_REFERENCE = re.compile(
    r"""["']?(?:0\d{3,}|[a-z]+[-_]\w*\d\w*|[0-9a-f-]{32,36}|[\w.:/-]*/[\w.-]+\.\w{2,4})["']?"""
)
_SILENT = re.compile(
    r"^(?:|\{\}|null|none|exit.?code\W{1,3}0)$|\b(?:no|any|without) output|printed nothing|(?:stdout|output)[\"']: ?(?:\"\"|'')"
)
_WAITING = (
    r"(?:pending|running|queued|in.?progress|in.queue|processing|waiting|starting|building|deploying|provisioning|creating"
    r"|initiali[sz]ing|preparing|loading|updating|rendering|executing|generating|indexing|syncing|containercreating)\b"
)
_STATE_IS_WAITING = re.compile(
    rf"(?:status|state|phase)\W{{1,6}}{_WAITING}|\b(?:done|ready|completed?|finished)\W{{1,4}}false|\bnot.(?:yet|ready)"
    r"|\bstill \w+ing|check (?:back|again)|please wait|\bno \w+ yet|not (?:\w+ ){1,2}yet"
)
_SAYS_WAITING = re.compile(rf"(?:\bis |\bare |\bcurrently ){_WAITING}|\b{_WAITING}(?! [a-z])|^(?:waiting|pending)\b")
_NOT_YET = re.compile(r"\bnot.(?:yet|ready)|not (?:\w+ ){1,2}yet|\bstill (?:\w+ing|in progress)")
_STILL_WRONG = re.compile(
    r"\b[1-9]\d* (?:\w+ ){0,2}(?:fail(?:ed|ing|ures?)|errors?)\b|\bFAIL(?:ED|URES?)?\b(?!\W{1,3}0)|(?:Error|Exception|error)(?:: \S| \w+\d:)"
    r"|(?i:\b(?:fail(?:ed|ures|ing)|errors)\W{1,4}[1-9]|\bfail(?:ed|ures|ing)\W{1,3}\[\s*[^\]\s]|passed\W{1,4}false"
    r"|(?<!no )(?<!\b0 )\b(?:tests?|build|compilation|checks?|status|result)\W{1,4}(?:still |is |are )?fail)|Traceback \(|\bnot ok\b"
)
_ALL_GOOD = re.compile(r"\b(?:pass(?:ed|ing)?|ok|success\w*|succeeded|clean|healthy|valid)\b")
_STEPWISE = re.compile(r"scroll|press|arrow|\b(?:next|down|up|left|right|forward|tab)\b")


def is_receipt(result: str) -> bool:
    """Whether a result only acknowledges that something was done."""
    text = result.strip().lower() if len(result) <= _SHORT else "["
    return not text.startswith("[{") and bool(_DONE.search(text) or _BARE_REFERENCE.fullmatch(text))


def is_silent(result: str) -> bool:
    """Whether the call returned no value at all, as many commands do when they work."""
    return is_brief(result) and bool(_SILENT.search(result.strip().lower()))


def is_pending(result: str) -> bool:
    head = result[: 2 * _SHORT].lower()
    return bool(
        _STATE_IS_WAITING.search(head) or (is_brief(result) and head[:1] not in "{[" and _SAYS_WAITING.search(head))
    )


def is_too_early(error: str) -> bool:
    return bool(_NOT_YET.search(error.lower()))


def is_brief(result: str) -> bool:
    return len(result) <= _SHORT


def is_still_wrong(result: str) -> bool:
    """Whether a call that worked reports that something else does not, as a test run does."""
    return bool(_STILL_WRONG.search(f"{result[:_HEAD]}\n{result[-_HEAD:] if len(result) > _HEAD else ''}"))


def is_all_good(result: str) -> bool:
    return bool(_ALL_GOOD.search(result[-_HEAD:].lower()))


def is_stepwise(arguments: Arguments, result: str) -> bool:
    """Whether the call moves on from wherever the last one stopped, as a key press does."""
    said = " ".join(text for text in (result, *arguments.values()) if len(text) < _LABEL)
    return bool(_STEPWISE.search(said.lower())) or (not arguments and len(result.split()) < 2)
