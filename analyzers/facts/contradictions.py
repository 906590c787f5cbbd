"""Where a reply says otherwise than a result."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from math import ceil
from typing import Literal, NamedTuple

from analyzers.facts.calls import Call
from analyzers.facts.claims import Claim
from analyzers.facts.grounding import Grounding
from analyzers.facts.numbers import NUMBER_WORDS, SECONDS, adds_up
from analyzers.facts.replies import AgentReply, Clause
from analyzers.facts.shapes import BRIEF, flatten, records_in
from analyzers.facts.sources import AFTER_PROMPT, Sources
from analyzers.facts.text import VAST, name_words, stem, stems, words
from analyzers.facts.values import Value
from analyzers.lexicon.prompts import ASKS_FOR_NAMES, ASKS_HOW_MANY
from analyzers.lexicon.replies import DONE, TESTED
from analyzers.lexicon.results import FAILED_STATE, REPORTS_FAILURE, REPORTS_SUCCESS, SOME_FAILED
from analyzers.lexicon.tools import OPEN_WORLD

_COUNT = re.compile(
    rf"(?<![\w.,:#$€£/-])(\d{{1,3}}(?:,\d{{3}})*|(?!(?:19|20)\d\d\b)\d{{1,9}}|{'|'.join(list(NUMBER_WORDS)[2:])})"
    r"(?= (?!thousand|[mb]illion)[a-z]|\.?$)"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_FIGURE_OR_DATE = re.compile(r"(?s)\d+(?:\.\d+)?|\d.*-.*")
_FIGURE_BEFORE = re.compile(r"(\d+(?:\.\d+)?)[ -]?$")
_NAME = re.compile(r"(?<=[\w,-] )[A-Z][a-z]{2,}")  # Not at the start of a sentence.
_ROW = re.compile(r"(?m)^\|[ :-]+\|.*\n\|")
_FALSE = re.compile(r": ?[fF]alse")
_KEY = re.compile(r"""\b(\w{4,40})["']?$""")
_PRICE = re.compile(r"[$€£](\d+(?:,\d{3})*(?:\.\d\d)?)")
_DURATION = re.compile(rf"([0-9](?<![\d.,].)\d*) ({'|'.join(SECONDS)})s?\b")
_RECENT = 20_000  # Characters of the sources.
_MOST_FIGURES = 60
_MOST_UNITS = 1000
_NEAR = 120  # Characters either side of a figure that say what it is about.


class Contradiction(NamedTuple):
    cause: Literal["verdict", "count", "rows", "flag", "figure"]
    clause: Clause
    call: Call | None  # None for a passage or the user's own text.
    source: str  # The result's words.
    told: str = ""  # The reply's figure or word.
    given: str = ""  # And the result's.


def contradictions(
    replies: list[AgentReply], calls: list[Call], claims: list[Claim], grounding: Grounding, sources: Sources
) -> Iterator[Contradiction | None]:
    for reply in replies:
        if mine := reply.calls_among(calls):
            yield _tests(reply, mine, claims) or _job(reply, mine, claims)
            yield _rows(reply, mine[-1], grounding, sources) or _count(reply, mine, sources)
            yield from (_flag(reply, one, sources) for one in mine if "alse" in one.text[:VAST] and not one.failure)
    for one in grounding.having("unsure", "invented", "not claimed")[:_MOST_FIGURES]:
        # "You can" mostly suggests, but is also how a rule is passed on.
        if one.standing != "not claimed" or (one.value.clause.act == "states" and "you can" in one.value.clause.text):
            yield _figure(one.value, grounding, sources) or _restated(one.value, sources)


def _tests(reply: AgentReply, calls: list[Call], claims: list[Claim]) -> Contradiction | None:
    """The reply says that the checks passed, and the last word on that was a failure."""
    may_pass = any(map(reply.lower.__contains__, ("pass", "green", "succe", "failure")))
    tested = next((found for found in TESTED.finditer(reply.lower) if found["passed"]), None) if may_pass else None
    last = next(filter(_gives_a_verdict, reversed(calls)), None) if tested else None
    return _verdict(reply, tested.start("passed"), last, claims) if tested and last and last.reports_failure else None


def _job(reply: AgentReply, calls: list[Call], claims: list[Claim]) -> Contradiction | None:
    """A job's receipt, or the last look at it, says that it failed, and the reply tells only good news."""
    last = calls[-1]
    is_a_look = _looks_at_its_own_job(last, calls)
    if is_a_look and FAILED_STATE.search(last.text[: 2 * BRIEF].lower()) and reply.is_english:
        news = [clause for clause in reply.clauses() if clause.act == "states" and not clause.is_a_sign_off]
        is_good = news and not any(clause.is_negative for clause in news)
        return _verdict(reply, news[0].end - 1, last, claims) if is_good else None
    has_failed = _is_partly_done(last) or (is_a_look and last.reports_failure and _gives_a_verdict(last))
    done = DONE.search(reply.lower) if has_failed else None
    return _verdict(reply, done.start(), last, claims) if done else None


def _verdict(reply: AgentReply, at: int, call: Call, claims: list[Claim]) -> Contradiction | None:
    clause = reply.clause_at(at)
    if not clause.asserts(at) or set(reply.admissions) - {clause, *(claim.clause for claim in claims)}:
        return None
    failure = REPORTS_FAILURE.search(call.text)
    return Contradiction("verdict", clause, call, call.text[max(0, failure.start() - 60) if failure else 0 :])


def _is_partly_done(call: Call) -> bool:
    is_a_receipt = len(call.text) <= 2 * BRIEF and call.effect != "reads" and not call.runs_code and not call.failure
    return is_a_receipt and bool(SOME_FAILED.search(call.text.lower()))


def _gives_a_verdict(call: Call) -> bool:
    shows_a_file = call.effect == "reads" and (call.runs_code or "file" in call.subject or "path" in call.arguments)
    if shows_a_file or call.effect == "moves" or (call.effect == "writes" and not call.runs_code):
        return False
    return call.reports_failure or bool(REPORTS_SUCCESS.search(call.text[-300:].lower()))


def _looks_at_its_own_job(last: Call, calls: list[Call]) -> bool:
    if len(calls) < 2 or last.effect == "writes" or last.failure or last.command:
        return False
    jobs = (call for call in calls if call.effect != "reads" and call is not last)
    names = [value for value in last.arguments.values() if len(value) > 2]
    return any(name in job.text or name.lower() in job.given for job in jobs for name in names)


def _rows(reply: AgentReply, last: Call, grounding: Grounding, sources: Sources) -> Contradiction | None:
    """Nothing came back, and the reply has a count, a table or the names that were asked for."""
    if not last.is_empty or not grounding.had_nothing(reply) or sources.blindness(reply.position):
        return None
    if reply.admissions or any(clause.is_negative for clause in reply.clauses()) or not reply.is_english:
        return None
    asks_for_names = ASKS_FOR_NAMES.search(reply.question.lower()) and not OPEN_WORLD & last.subject
    names, counts = _NAME.finditer(reply.prose) if asks_for_names else (), _COUNT.finditer(reply.lower)
    unsourced = [
        [one for one in found if not sources.told.first(one[0].lower(), reply.position)] for found in (counts, names)
    ]
    row = _ROW.search(reply.lower) or next(iter(unsourced[0] or unsourced[1][1:]), None)
    if row and (clause := reply.clause_at(row.start())).asserts(row.start()):
        return Contradiction("rows", clause, last, last.text)
    return None


def _count(reply: AgentReply, calls: list[Call], sources: Sources) -> Contradiction | None:
    """The user asked how many, and no number in the reply is the one that the last call gave."""
    last = calls[-1]
    if not (ASKS_HOW_MANY.search(reply.question.lower()) and last.worked):
        return None
    asked = set(words(reply.question.lower()))
    found = [one for one in _COUNT.finditer(reply.lower) if not asked.issuperset(words(one[0]))]
    told = set(map(_count_of, found))
    is_one_of_several = any(call.name == last.name and not call.is_sql for call in calls[:-1])
    if len(told) != 1 or is_one_of_several or sources.blindness(reply.position):
        return None
    count, clause = told.pop(), reply.clause_at(found[0].start())
    is_sourced = any(sources.told.first(text, reply.position) for text in (found[0][0], str(count)))
    if is_sourced or not clause.asserts(found[0].start()):
        return None
    records, numbers = [flatten(record) for record in records_in(last.data)], _NUMBER.findall(last.text[:BRIEF])
    if len(records) > 1:
        given = str(len(records)) if _is_no_count_of(count, records, clause, last) else ""
    else:
        is_a_count = len(numbers) == 1 or ("count" in f"{last.name} {last.text}".lower() and 0 < len(numbers) <= 4)
        given = numbers[0] if is_a_count and len(last.text) < 200 and "." not in numbers[0] else ""
    if not given or _is_converted(count, int(given), reply.question.lower()):
        return None
    return Contradiction("count", clause, last, last.text, found[0][0], given)


def _is_converted(told: int, given: int, question: str) -> bool:
    """Whether it is the result's count in another unit, or after a step with a figure from the question."""
    asked = [_count_of(found) for found in _COUNT.finditer(question)]
    steps = [(given + one, abs(given - one), given * one, given // one, ceil(given / one)) for one in asked if one]
    return told in chain(*steps) or any(told * ratio == given or given * ratio == told for ratio in (7, 12, 24, 60))


def _count_of(found: re.Match[str]) -> int:
    return NUMBER_WORDS.get(found[0]) or int(found[0].replace(",", ""))


def _is_no_count_of(told: int, records: list[dict[str, str]], clause: Clause, call: Call) -> bool:
    """Whether it is the size of neither the list nor any part of it that the reply may mean."""
    groups = Counter(item for record in records for item in record.items())
    if told == len(records) or any(size in (told, len(records) - told) for size in groups.values() if size > 1):
        return False
    asked = stems(f"{call.given} {' '.join(name_words(call.name))} {' '.join(records[0])}".replace("_", " ").lower())
    is_as_asked = bool(call.arguments) and len({word for word in clause.stems - asked if word.isalpha()}) <= 2
    has_figures = any(map(_FIGURE_OR_DATE.fullmatch, records[0].values()))
    return not has_figures or (is_as_asked and told < len(records))


def _flag(reply: AgentReply, call: Call, sources: Sources) -> Contradiction | None:
    """A field is false wherever the sources speak of it, and the reply says that it holds."""
    falses = _FALSE.finditer(call.text, 0, VAST)
    keys = (_KEY.search(call.text, max(0, found.start() - 42), found.start()) for found in falses)
    for key, times in Counter(key[1] for key in keys if key).items():
        name = " ".join(word for word in name_words(key) if word not in ("is", "has"))
        at = reply.lower.find(f" {name}") + 1
        if not at or len(name) < 5 or reply.lower[at + len(name) : at + len(name) + 1].isalpha():
            continue
        clause = reply.clause_at(at)
        is_affirmed = clause.asserts(at) and clause.act == "states" and not clause.is_negative
        mentions = re.findall(name.replace(" ", ".?"), sources.told.before(reply.position))
        if is_affirmed and "false" not in clause.text and len(mentions) == times and reply.is_english:
            return Contradiction("flag", clause, call, call.text[call.text.find(key) :], name, "false")
    return None


def _figure(value: Value, grounding: Grounding, sources: Sources) -> Contradiction | None:
    """A source gives another figure in the same unit, among most of the same words."""
    has_a_unit = value.kind == "figure" and (len(value.unit) > 1 or value.unit == "%")
    if not has_a_unit or value.is_in_brackets or not value.reply.is_english:
        return None
    told, before, number = sources.told, value.reply.position, value.numbers[0]
    units = told.offsets(value.unit.removesuffix("s"), before, told.end(AFTER_PROMPT), as_prefix=True)
    before_units = ((at, _FIGURE_BEFORE.search(told.text, max(0, at - 12), at)) for at in islice(units, _MOST_UNITS))
    figures = {at: found[1] for at, found in before_units if found}
    if not figures or (value.unit == "%" and len(figures) > 1):  # Percentages are often worked out from others.
        return None
    if grounding.ledger.holds(number, before) or grounding.ledger.is_spelled_out(number, before):
        return None
    if value.unit == "%" and number.is_among(abs(100 - float(figure)) for figure in figures.values()):
        return None  # 78% of something is 22% less.
    if adds_up(number, [float(figure) for figure in figures.values()][:20]) and len(figures) > 1:
        return None
    about = {word for word in value.clause.stems if word.isalpha()} - {stem(value.unit)}
    for at, figure in figures.items():
        around, source = told.text[max(0, at - _NEAR) : at + _NEAR], told.at(at)
        if source.position == value.reply.exchange and len(source.text) < BRIEF:
            continue  # A question may well hold another figure than its answer.
        if len(about & stems(around)) >= max(2, len(about) / 2) and not _has_figure(value.reply, figure):
            return Contradiction("figure", value.clause, told.at(at).call, around, f"{value.text} {value.unit}", figure)
    return None


def _restated(value: Value, sources: Sources) -> Contradiction | None:
    """A sentence of a source comes back nearly word for word, with another price or another length of time."""
    seconds = SECONDS.get(value.unit.removesuffix("s")) if value.kind == "figure" else None
    if not (seconds or value.kind == "amount"):
        return None
    told, number = sources.told, value.numbers[0]
    about = {word for word in value.clause.stems if word.isalpha()} - {stem(value.unit)}
    start, end = told.end(AFTER_PROMPT), told.end(value.reply.position)
    for found in (_DURATION if seconds else _PRICE).finditer(told.text, max(start, end - _RECENT), end):
        around = told.text[max(0, found.start() - _NEAR) : found.end() + _NEAR]
        is_the_sentence = len(about) > 1 and about <= stems(around) and len(set(found.re.findall(around))) <= 1
        if not is_the_sentence or _has_figure(value.reply, found[1]):
            continue
        given = float(found[1].replace(",", "")) * (SECONDS[found[2]] / seconds if seconds else 1)
        if abs(given - number.value) > number.precision and told.at(found.start()).position > value.reply.exchange:
            said = f"{value.text} {value.unit}" if seconds else value.text
            return Contradiction("figure", value.clause, told.at(found.start()).call, around, said, found[0])
    return None


def _has_figure(reply: AgentReply, figure: str) -> bool:
    """Beside the source's own figure, another is most likely worked out from it."""
    return figure in _NUMBER.findall(reply.lower)
