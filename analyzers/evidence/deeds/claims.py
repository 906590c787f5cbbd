"""The deeds that a reply says are done, and whether a call could have done them."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import Action, action_of, fields, name_words, named_action, subject_of
from analyzers.evidence.replies import Reply
from analyzers.evidence.text.english import phrases, stem, stems
from analyzers.evidence.text.patterns import any_of
from analyzers.run import ToolCall

_PAST: dict[Action, str] = {
    "read": "searched queried fetched checked looked retrieved",
    "send": "sent resent emailed messaged texted forwarded replied notified posted published invited paged alerted",
    "create": "created added booked confirmed scheduled reserved opened filed raised registered ordered uploaded "
    "inserted",
    "change": "updated modified changed moved assigned reassigned rescheduled rebooked renamed reset enabled disabled"
    " approved frozen blocked locked renewed set turned switched closed resolved marked upgraded unlocked"
    " granted exchanged activated deactivated suspended reopened rejected",
    "remove": "deleted cancelled canceled removed revoked archived terminated unsubscribed purged",
    "pay": "refunded paid charged credited transferred",
    "operate": "deployed restarted rebooted merged pushed committed installed rolled reverted scaled",
    "unknown": "submitted processed placed issued initiated saved logged applied escalated ran executed",
}
_ACTION_OF_PAST = {verb: action for action, verbs in _PAST.items() for verb in verbs.split()}
# "You are all set", "checked bags" and "the request was rejected" claim nothing.
_ACTIVE_ONLY = ("set", "turned", "switched", "checked", "looked", "rejected")
_IRREGULAR = {"sent": "send", "resent": "resend", "paid": "pay", "ran": "run", "frozen": "freeze"}
# What one kind of write may bring about besides: a cancellation refunds, and an update can add or remove.
_ALSO_DOES: dict[Action, tuple[Action, ...]] = {
    "create": ("change",),
    "change": ("create", "remove", "pay", "operate"),
    "remove": ("change", "pay"),
    "pay": ("create", "change"),
    "operate": ("create", "change", "remove"),
}

_MOST = 20  # Claims to take from one reply.
_NEVER_AFTER = (" be ", "the ", "not ")  # The commonest uses that claim nothing.
_VERBS = frozenset(verb.encode() for verb in _ACTION_OF_PAST)
_LETTERS = bytes(byte if chr(byte).isalnum() or chr(byte) in "-_/`" else ord(" ") for byte in range(256))
_ADVERBS = r"(?:(?:just|now|also|already|successfully|all|both|then|therefore|(?:gone|went) ahead and) )*"
_ACTIVE = any_of(rf"\b(?:i|we)(?:'ve| have)? {_ADVERBS}\W{{0,2}}$")
_CONTINUED = any_of(rf"\b(?:i|we)(?:'ve| have)? {_ADVERBS}\w+(?:ed|nt)\b.*(?:,| and) {_ADVERBS}$")
_PASSIVE = any_of(
    rf"(?:\b(?:has|have)|'s|'ve) {_ADVERBS}been {_ADVERBS}\W{{0,2}}$|(?:\b(?:is|are|was|were)|'re) {_ADVERBS}\W{{0,2}}$"
)
_OPENING = any_of(rf"(?:\W*(?:done|ok|okay|great|sure|all set)\b)?[\W\d]*{_ADVERBS}")
_TAKES_OBJECT = any_of(
    r" (?:an?|the|your|it|her|him|them|all|both|back|to)\b|[.!]|$",
    r" \w+ `?#?[\w/-]*\d{3}[\w-]*`?[.!]",  # "Deleted order 4821."
)
_TERSE = any_of(rf"\W*(?:(?!(?:you|they|s?he|who|that|have|get)\b)[\w#'-]+ ){{1,3}}{_ADVERBS}")
_TERSE_END = any_of(r" successfully|[.!]|$| (?:to|for) ")
_ON_CONDITION = any_of(r"\b(?:only after|once|as soon as|when|if|automatically|within)\b")
_LISTS_WHAT_IS_TO_COME = any_of(r"\b(?:happens|will happen|how it works|once you|if you)\b")
_CLAUSE_END = any_of(r"\bbut\b|\bso\b|[;—]|, (?=(?:and )?i\b)|\bi can confirm(?: that)?")
_COURTESY = any_of(r"(?:,| [-–—]|—) ?(?:is there |do you need )?anything else\b.*")
_NOT_YET = any_of(
    r"n't\b|'ll\b",
    phrases("""not; no; never; none; nothing; neither; if; once; after; when; until; before; whether; unless; will;
    would; should; could; can; may; might; must; be; being; gets?; ensure; sure; verify; check that;
    confirm (?:that|the|your); says?; said; mentioned; according; example; like; usually; typically; only"""),
)


class Claim(Struct, frozen=True):
    verb: str
    action: Action
    by_agent: bool  # "I have cancelled it", where "it has been cancelled" may only report a state.
    start: int  # Of its sentence, in the reply's prose.
    before: str  # The sentence on either side of the verb, in lower case.
    after: str

    @property
    def root(self) -> str:
        return stem(_IRREGULAR.get(self.verb, self.verb))

    @property
    def thing(self) -> str:
        """The words that name what the deed was done to."""
        return self.after[:60] if self.by_agent and not self.after.startswith(" successfully") else self.before

    @property
    def sentence(self) -> str:
        return self.before + self.verb + self.after


def claims_in(evidence: Evidence, reply: Reply) -> list[Claim]:
    known = _by_reply(evidence)
    if reply not in known:
        known[reply] = list(islice(_claims(reply), _MOST))
    return known[reply]


@once
def _by_reply(evidence: Evidence) -> dict[Reply, list[Claim]]:
    """Filled as they are asked for."""
    return {}


def _verbs(text: str) -> list[tuple[int, str]]:
    """Each verb of a deed, with its offset. Splitting and hashing is several times quicker than a pattern."""
    spaced = b" " + text.encode("ascii", "replace").translate(_LETTERS) + b" "
    found = []
    for verb in _VERBS.intersection(spaced.split()):
        found += [(match.start(), verb.decode()) for match in re.finditer(b" %s(?= )" % verb, spaced)]
    return sorted(found)


def _claims(reply: Reply) -> Iterator[Claim]:
    text = reply.lower
    for at, verb in _verbs(text):
        if text[max(0, at - 4) : at] in _NEVER_AFTER:
            continue
        start, end = reply.sentence_at(at)
        before, after = text[max(start, at - 200) : at], text[at + len(verb) : min(end, at + 300)].rstrip()
        after = _COURTESY.sub(".", after) if after.endswith("?") else after
        by_agent = _voice(before, after)
        if by_agent is None or after.endswith("?") or after.startswith((" no ", " nothing")):
            continue
        if verb in _ACTIVE_ONLY and not _ACTIVE.search(before[-60:]):
            continue
        if before.endswith((" is ", " are ")) and _LISTS_WHAT_IS_TO_COME.search(reply.introduction(at)):
            continue
        # To confirm something oneself is only to check it.
        is_deed = verb != "confirmed" if by_agent else not _ON_CONDITION.search(after[:30])
        if is_deed and not _NOT_YET.search(_CLAUSE_END.split(before)[-1]):
            yield Claim(verb, _ACTION_OF_PAST[verb], by_agent, start, before, after)


def _voice(before: str, after: str) -> bool | None:
    """Whether the agent says that it did the deed itself. None if the verb claims no deed."""
    if _ACTIVE.search(before[-60:]) or _CONTINUED.search(before):
        return True
    if _OPENING.fullmatch(before):
        return True if _TAKES_OBJECT.match(after) or "successfully" in before else None
    if _PASSIVE.search(before[-60:]):
        return False
    if _TERSE.fullmatch(before) and _TERSE_END.match(after):
        return after.startswith(" successfully")
    return None


def could_do(evidence: Evidence, call: ToolCall, claim: Claim) -> bool:
    """Whether the call is of a kind to do what is claimed."""
    action = action_of(evidence, call)
    if claim.action == "read" or action == "unknown":
        return True
    if action == "read":
        last = "".join(name_words(call.name)[-1:])
        if last in ("create", "add", "update", "delete", "remove") and stem(last) == claim.root:
            return True  # The name put its noun first, as list_delete does.
        return claim.verb in ("ran", "executed") and "test" not in claim.after[:40]
    if claim.action in ("unknown", action, *_ALSO_DOES.get(action, ())):
        return True
    words = name_words(call.name)
    if claim.action == "send" and any(field in ("comment", "reply", "notify") for field, _ in fields(call.arguments)):
        return True
    # To post a page is to create it, and to submit a form is to send it.
    makes_and_sends = (action, claim.action) == ("send", "create") or (claim.action == "send" and "submit" in words)
    if makes_and_sends and subject_of(evidence, call.name) & stems(claim.sentence):
        return True
    verbs = [word for word in words if named_action(word) != "unknown"]
    return any(named_action(word) == claim.action for word in verbs) or any(stem(word) == claim.root for word in words)
