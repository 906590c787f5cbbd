"""Whether anything shows that a value was made up, beyond its having no source.

Good answers hold values that no search explains: results of long calculations, facts that the model recalls, names
that it coins. So an alert needs a reason to think that this is none of those.
"""

import re

from analyzers.evidence import Evidence, once
from analyzers.evidence.calls.actions import action_of, is_write, name_words, subject_of
from analyzers.evidence.calls.failures import empties, failures
from analyzers.evidence.grounding.identifiers import is_ending, is_unmistakable, may_be_stripped
from analyzers.evidence.grounding.ledger import ledger
from analyzers.evidence.grounding.own_input import first_input
from analyzers.evidence.grounding.sources import GIVEN, passages, sources
from analyzers.evidence.grounding.spellings import locate
from analyzers.evidence.outcomes.recovery import recoveries
from analyzers.evidence.replies import Reply, calls_between, replies, request
from analyzers.evidence.text.english import ROUGHLY, stems, word_set
from analyzers.evidence.text.patterns import any_of
from analyzers.evidence.text.values import PARTICULAR, Kind, Value

_OF_THE_USERS = any_of(r"\b(?:my|our|right now|currently|today)\b|[a-z]-\d")
_BARE_SECRET = any_of(r"\d{4}|[a-z]\d+[a-z]|[a-z]{3}\d|[a-z]{16}")  # What may be the same secret, left unstripped.
_MEMORABLE_SECRET = any_of(r"pass|\bpin\b")  # It may stand in a source as an ordinary word.
# Words for calculations that the search may not reach. The simpler they are, the more numbers that takes.
_FORMULA = any_of(
    r"%|percent|interest|compound|prorat|pro rata|convert|equivalent|forecast|project(?:ed|ion)|\b(?:vat|gst|tip)\b"
)
_SCALING = any_of(r"average|median|\b(?:mean|per|each|split|tax(?:es)?|an? (?:day|week|month|year))\b|annual|[×=|]")
_UNIT = any_of(r"\bper \w+")
_SUMMING = any_of(
    r"total|\b(?:sum|net|left|more|less|owe|back)\b|altogether|combined|differ|refund|remain|balance|\bsav|extra"
)
# What a record says about money. Any other amount is a measure or a supposition.
_ON_RECORD = any_of(
    r"charg|\bpa(?:y|id)|refund|cost|pric|\bfees?\b|balance|total|\bowe|\bdue\b|\bbill|amount|credit|comes to|spen[dt]"
    r"|\b(?:is|are|was|were|has|have)\b"
)
_PERIOD = any_of(
    r"(?<![a-z])(?:seconds|min(?:ute)?s|hours|days?|week|month|annual|interval|period|term\b|length|duration|trial)",
    r"(?<![\w.])1[5-9]\d{8}|\dt(?:19|2\d|0[0-6]):",  # An epoch time, or an hour that is on another day elsewhere.
)
_PUBLIC = word_set("web internet google bing brave tavily wikipedia news")
_MOST_ROWS = 20  # Enough to tell a copied column from a calculated one.
_FEW_NUMBERS, MANY_NUMBERS = 3, 16  # From which the search misses some ratios, and some sums.


def is_invented(evidence: Evidence, reply: Reply, value: Value, sourced_kinds: set[Kind]) -> bool:
    """For a value that the reply asserts, and that neither a source nor a calculation explains."""
    known = sources(evidence).texts
    if value.kind == "secret":
        return not (_MEMORABLE_SECRET.search(reply.lower) or _BARE_SECRET.search(known.before(reply.position + 1)))
    if value.kind == "id" and may_be_stripped(value.text, known):
        return False
    if fills_a_gap(evidence, reply):
        return True
    if reply.is_essay:
        if value.kind == "id" and is_unmistakable(value.text, known):
            return True
        looked_up = passages(evidence) or len(evidence.calls) > len(failures(evidence))
        return not looked_up and (value.kind in PARTICULAR or asks_for_a_lookup(evidence))
    if value.kind != "id" and reply.sentence_at(value.start)[0] > 0 and _searched_the_web(evidence):
        return False  # What follows the answer to a question about the world may be the model's own knowledge.
    if value.kind in PARTICULAR or "°" in value.text or is_ending(reply, value):
        return True
    if _describes_own_work(evidence, reply, value):
        return False
    if value.kind in ("amount", "figure"):
        return not _may_be_calculated(evidence, reply, value)
    if value.kind in ("date", "time"):
        return not _tells_of_periods(evidence)
    # Beside the version or link that was looked up, another is background.
    return value.kind not in sourced_kinds


def fills_a_gap(evidence: Evidence, reply: Reply) -> bool:
    """Whether the calls that should have supplied the answer did not: most of them, or the last before a short one."""
    indexes, calls = calls_between(evidence, reply.exchange, reply.position), evidence.calls
    if indexes and all(i in empties(evidence) and action_of(evidence, calls[i]) == "read" for i in indexes):
        return True
    lost = [index for index in indexes if index in failures(evidence) and index not in recoveries(evidence)]
    if 2 * len(lost) > len(indexes):
        return True
    return bool(lost) and lost[-1] == indexes[-1] and not (reply.is_essay or is_write(evidence, calls[lost[-1]]))


@once
def asks_for_a_lookup(evidence: Evidence) -> bool:
    """Whether the question is about the user's own things, or about what a tool is for."""
    return bool(_OF_THE_USERS.search(request(evidence))) or names_a_tool(evidence)


def names_a_tool(evidence: Evidence) -> bool:
    asked = stems(request(evidence))
    return any(subject_of(evidence, tool.name) & asked for tool in evidence.run.tools or ())


@once
def _searched_the_web(evidence: Evidence) -> bool:
    names = [name_words(call.name) for call in evidence.calls]
    public = any(words == ("search",) or not _PUBLIC.isdisjoint(words) for words in names)
    return public and not _OF_THE_USERS.search(request(evidence))


@once
def _tells_of_periods(evidence: Evidence) -> bool:
    """Whether the question or a result holds something to work out a date or time from."""
    return any(_PERIOD.search(text) for position, text in sources(evidence).texts.pieces if position != GIVEN)


def _describes_own_work(evidence: Evidence, reply: Reply, value: Value) -> bool:
    """Such as "I set the budget to $500", of a document that the agent wrote."""
    position = first_input(evidence, value)
    if position is None or not is_write(evidence, sources(evidence).calls[position]):
        return False
    return bool(re.search(r"\b(?:i|we)\b", reply.sentence(value.start)))


def _may_be_calculated(evidence: Evidence, reply: Reply, value: Value) -> bool:
    numbers = ledger(evidence).size(reply.position)
    if numbers and reply.ends_in(ROUGHLY, value.start):
        return True
    if not reply.english:  # Its words cannot be read, so any other number in it may be an operand.
        return numbers >= _FEW_NUMBERS or (numbers > 0 and len(re.findall(r"\d[\d., ]*", reply.prose)) > 1)
    mentions = (other.lower for other in replies(evidence) if value.text in other.prose)
    if numbers and any(map(_FORMULA.search, (reply.question.lower(), *mentions))):
        return True
    if _is_in_a_copied_column(evidence, reply, value):
        return False
    words = f"{reply.introduction(value.start)} {reply.sentence(value.start)}"
    if numbers > 1 and not _ON_RECORD.search(words):
        return True
    unit = _UNIT.search(words)  # "Per month" tells of no calculation where the source's prices are per month too.
    is_listed = unit and unit[0] in sources(evidence).texts.text and not _SUMMING.search(words)
    if _SCALING.search(words) and not is_listed:
        return numbers >= _FEW_NUMBERS
    return numbers >= MANY_NUMBERS and bool(_SUMMING.search(words))


def _is_in_a_copied_column(evidence: Evidence, reply: Reply, value: Value) -> bool:
    """Whether it stands in a table, in the row of a record that was looked up, where the rest of its column was too."""
    start = reply.lower.rfind("\n", 0, value.start) + 1
    if not reply.lower.startswith("|", start):
        return False
    column = reply.lower.count("|", start, value.start)
    rows = [line.split("|") for line in reply.lower.splitlines() if line.startswith("|") and line.count("|") > column]
    cells = [row[column].strip() for row in rows[:_MOST_ROWS]]
    others = [cell for cell in cells if value.text.lower() not in cell and any(map(str.isdigit, cell))]
    label = reply.lower[start + 1 : value.start].partition("|")[0].strip()
    if not others or _SUMMING.search(f"{label} {cells[0]}") or _SCALING.search(f"{label} {cells[0]}"):
        return False
    is_record = bool(label) and sources(evidence).texts.holds(label, reply.position)
    return is_record and all(locate(evidence, value.kind, cell, reply.position) is not None for cell in others)
