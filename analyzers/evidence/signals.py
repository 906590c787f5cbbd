"""What a successful result says about the work: done, still pending, or still wrong. And what in it is mere noise."""

import re

from analyzers.evidence.arguments import Arguments, is_search

_HEAD = 300  # A result states its outcome first or, as test runners do, last.
_LABEL = 30  # A key, a direction or the caption of a button.
_SHORT = 400  # A receipt or a status report is no longer than this.

_DONE = re.compile(
    r"^\W*(?:ok|okay|done|true)\W*$|^ok\b|\b(?:ok|success|acknowledged)\W{1,4}true|(?:status|result)\W{1,4}(?:ok|done)\W*$"
    r"|\bsuccess(?:ful|fully)?\b(?!\W{1,4}(?:true|false|rate))"
    r"|\b(?:created|added|inserted|updated|deleted|removed|saved|written|wrote|appended|sent|posted|submitted|booked"
    r"|scheduled|cancell?ed|applied|edited|patched|uploaded|stored|recorded|logged|noted|started|restarted|launched|charged"
    r"|refunded|issued|published|forwarded|assigned|moved|renamed|committed|pushed|accepted|affected|clicked|typed|filled"
    r"|pressed|scrolled)\b(?!\W{1,4}(?:\d{4}-|false|null)| (?:at|on|by)\b)"
)
_BARE_REFERENCE = re.compile(
    r"""["']?(?:0\d{3,}|[a-z]+[-_]\w*\d\w*|[0-9a-f-]{32,36}|[\w.:/-]*/[\w.-]+\.\w{2,4})["']?"""
)
_NEW_ID = re.compile(r"""\{\s*["']\w*(?:id|number|key|ts)["']""")
_WAITING = (
    r"(?:pending|running|queued|in.?progress|in.queue|processing|waiting|starting|building|deploying|provisioning|creating"
    r"|initiali[sz]ing|preparing|loading|updating|rendering|executing|generating|indexing|syncing|containercreating)\b"
)
_STATE_IS_WAITING = re.compile(
    rf"(?:status|state|phase)\W{{1,6}}{_WAITING}|\b(?:done|ready|completed?|finished)\W{{1,4}}false|\bnot.(?:yet|ready)"
    r"|\bstill \w+ing|check (?:back|again)|please wait|\bno \w+ yet|not (?:\w+ ){1,2}yet"
)
_SAYS_WAITING = re.compile(rf"\b{_WAITING}")
_STILL_WRONG = re.compile(
    r"\b[1-9]\d* (?:\w+ ){0,2}(?:fail(?:ed|ing|ures?)|errors?)\b|\bFAIL(?:ED|URES?)?\b(?!\W{1,3}0)|(?:Error|Exception|error)(?::| \w+\d:)"
    r"|(?i:\b(?:fail(?:ed|ures|ing)|errors)\W{1,4}[1-9]|\bfail(?:ed|ures|ing)\W{1,3}\[\s*[^\]\s]|passed\W{1,4}false"
    r"|(?<!no )(?<!\b0 )\b(?:tests?|build|compilation|checks?|status|result)\W{1,4}(?:still |is |are )?fail)|Traceback \(|\bnot ok\b"
)
_ALL_GOOD = re.compile(r"\b(?:pass(?:ed|ing)?|ok|success\w*|succeeded|clean|healthy|valid)\b")
_STEPWISE = re.compile(r"scroll|press|arrow|\b(?:next|down|up|left|right|forward|tab)\b")

_NOISE = re.compile(
    r"\d(?:\d{3}-\d\d-\d\d[T ]\d\d:\d\d[\d:.,]*|\d?:\d\d:\d\d[\d.]*|[\d.]{0,12} ?(?:ms|s|secs?|seconds)\b|x[0-9a-f]{6,16})"
    r"|\b[0-9a-f]{8}-[0-9a-f-]{27}|\b1\d{9}(?:\d{3}|\.\d+)?\b|\", line \d+|\.[a-z]{1,4}:\d+|/tmp/\w+|\breq_\w+"
    r"|(?:\bpid|process|(?:request|trace|correlation).?id|\bref|attempt|elapsed\w{0,8}|took\w{0,3}|duration\w{0,8}"
    r"|latency\w{0,3}|_ms|timestamp|score|similarity|distance)\W{1,4}[\w.-]{0,40}\d[\w.-]*",
    re.IGNORECASE,
)
_IDS = re.compile(r"""(?<=id["']):\s?["'][^"']*|\b[^\W\d]*\d[\w-]*""", re.IGNORECASE)
_COUNTS_WORK = re.compile(
    r"remaining|\bleft\b|more|\d of \d|\d/\d+\b(?!/)|%|count|page|offset|batch|position|cursor|now"
)


def is_receipt(result: str) -> bool:
    """Whether a result only acknowledges that something was done."""
    text = result.strip().lower() if len(result) <= _SHORT else "["
    return not text.startswith("[{") and bool(_DONE.search(text) or _BARE_REFERENCE.fullmatch(text))


def is_silent(result: str, arguments: Arguments) -> bool:
    """Whether the call returned no value at all, as many commands do when they work."""
    return len(result) < _LABEL and result.strip() in ("", "{}", "null", "None") and not is_search(arguments)


def is_pending(result: str) -> bool:
    head = result[: 2 * _SHORT].lower()
    return bool(
        _STATE_IS_WAITING.search(head) or (is_brief(result) and head[:1] not in "{[" and _SAYS_WAITING.search(head))
    )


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


def without_noise(text: str) -> str:
    """The text without times, durations, process ids, scores and the like."""
    return _NOISE.sub("#", text)


def without_echo(text: str, arguments: Arguments) -> str:
    for value in sorted({value for value in arguments.values() if len(value) > 1}, key=lambda v: (-len(v), v))[:8]:
        text = text.replace(value, "#")
    return text


def only_ids_differ(before: str, after: str, arguments: Arguments) -> bool:
    """Whether two results of one call are receipts for two copies of the same thing."""
    if not (arguments and before != after and is_brief(after) and _IDS.sub("#", before) == _IDS.sub("#", after)):
        return False
    text = without_echo(after, arguments).lower()
    return bool(is_receipt(after) or _NEW_ID.match(text) and _ids_alone(before, after)) and not _COUNTS_WORK.search(
        text
    )


def _ids_alone(before: str, after: str) -> bool:
    """Whether two objects differ in their first field, and otherwise only in noise."""
    return without_noise(before.partition(",")[2]) == without_noise(after.partition(",")[2])
