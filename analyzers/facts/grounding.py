"""Where each value in a reply came from, if from anywhere."""

import re
from typing import Literal

from msgspec import Struct

from analyzers.facts.calls import Call
from analyzers.facts.effects import subject_of, tool_action
from analyzers.facts.ledger import Ledger
from analyzers.facts.matching import Matcher
from analyzers.facts.once import once
from analyzers.facts.replies import AgentReply
from analyzers.facts.sources import PROMPT, SECRET, Sources
from analyzers.facts.text import DIGIT, VAST, form_of, stem, stems, words
from analyzers.facts.values import MOST_VALUES, Value, values_in
from analyzers.lexicon import replies as said
from analyzers.lexicon.prompts import ASKS_TO_INVENT
from analyzers.lexicon.tools import OPEN_WORLD
from analyzers.run import Retrieval, Run

Standing = Literal[
    "sourced",
    "not claimed",  # An example, a suggestion or a question.
    "invented",  # It has no source, and nothing but a source could have given it.
    "may follow",  # Some arithmetic gives it, perhaps by chance.
    "unsure",  # It has no source, but may have been counted, calculated or recalled.
    "not checked",  # Its source may be missing from the trace.
]

# No product or standard has a name like these.
_OPAQUE = re.compile(
    r"^[a-z]{0,4}-?\d{7}|^[a-z]+_(?:[a-z]*\d){2}|[0-9a-f]{16}|^[0-9a-f-]{36}$|^(?=\w{10})(?:[a-z]*\d+[a-z]+){3}|^10\.\d+/"
)
_NUMBERED_LINK = re.compile(r"http\S+?/\d{3,}\b")
_KEY = re.compile(r"\b(?=[a-z]*\d)\w{12,}")
_LONG_ID = re.compile(r"\b[a-z]*\d{9,}\b|\b[0-9a-f]{16,}\b")
_SHORT_INPUT_TOKENS = 1000  # The question and a few tools' definitions take half of it.
_MOST_UNSOURCED = 60  # Values that are looked into. Each may cost a reading of the whole run.
_MOST_SEARCHED = 10**9  # Characters of the sources, over all the values. It is 50 values in 20 MB.
_FEWEST_VALUES = 10
_LONGEST_SUM = 8  # Digits.
_OLD_YEAR = re.compile(r"\b1[0-9]{3}\b")
_ROUND_MOMENT = re.compile(r"^\d\d?(?::\d[05])?\D*$|-[03]1$")  # On the hour or so, or the edge of a month.
_SHORT_QUESTION = 300  # Characters.


class Grounded(Struct, eq=False):
    value: Value
    standing: Standing
    echo: Call | None = None  # The call into which the agent itself had put it.


class Grounding:
    def __init__(self, run: Run, request: str, calls: list[Call], replies: list[AgentReply], sources: Sources) -> None:
        self._run, self._calls, self._sources = run, calls, sources
        self._request = request
        self.ledger = Ledger(sources)
        self.matcher = Matcher(sources, self.ledger)
        self.values: list[Grounded] = []
        self._unsourced = 0
        self.is_whole = all(len(reply.text) <= VAST for reply in replies)  # Whether every value was read.
        judged: set[str] = set()
        for reply in replies:
            for read, value in enumerate(values_in(reply, judged, MOST_VALUES + 1)):
                if read == MOST_VALUES or self._has_searched_enough:
                    self.is_whole = False
                    break
                self.values.append(grounded := self._judge(value))
                if grounded.standing != "not claimed":
                    judged.add(value.key)
                if grounded.standing == "sourced" and value.kind == "amount":
                    self.ledger.stated += [number.value for number in reversed(value.numbers)]

    @property
    def _has_searched_enough(self) -> bool:
        return len(self.values) >= _FEWEST_VALUES and len(self.values) * len(self._sources.told.text) > _MOST_SEARCHED

    def having(self, *standings: Standing) -> list[Grounded]:
        return [grounded for grounded in self.values if grounded.standing in standings]

    def had_nothing(self, reply: AgentReply) -> bool:
        """Whether the agent looked for an answer, and every lookup failed or came back empty."""
        steps = self._run.steps[reply.exchange + 1 : reply.position]
        found = [call.worked for call in reply.calls_among(self._calls)]
        found += (bool(step.passages) for step in steps if type(step) is Retrieval)
        return bool(found) and not any(found) and not any("memory" in one.text for one in reply.admissions)

    def _judge(self, value: Value) -> Grounded:
        found, echo = self.matcher.find(value)
        if found:
            return Grounded(value, "sourced")
        self._unsourced += 1
        if self._unsourced > _MOST_UNSOURCED:
            return Grounded(value, "unsure")
        if not self._is_claimed(value, echo):
            return Grounded(value, "not claimed")
        if not (echo and value.numbers) and (derived := self._derivation(value)):
            return Grounded(value, derived)
        if self._wants_invention:
            return Grounded(value, "not claimed")
        had_nothing = self.had_nothing(value.reply)
        if self._sources.blindness(value.reply.position) or (not had_nothing and self._prompt_may_hold(value.reply)):
            return Grounded(value, "not checked")
        if echo:
            is_invented = self._came_back(value, echo)
        elif value.kind == "amount" and self.ledger.has_operands(value.reply.position):
            # Any other may have been worked out in steps that the reply does not show.
            is_invented = not value.is_rough and self.ledger.is_miscopied(value.numbers[0], value.reply.position)
        else:
            is_invented = (had_nothing and _fills_the_gap(value)) or self._needs_a_source(value)
        return Grounded(value, "invented" if is_invented and not self._may_be_stripped(value) else "unsure", echo)

    def _prompt_may_hold(self, reply: AgentReply) -> bool:
        """Whether a prompt that was not recorded may be the source. A short one holds no list of records."""
        if not self._sources.lacks_prompt:
            return False
        is_short = not self._calls and 0 < (reply.turn.input_tokens or 0) < _SHORT_INPUT_TOKENS
        return not (is_short and len(set(_LONG_ID.findall(reply.lower))) > 1)

    def _is_claimed(self, value: Value, echo: Call | None) -> bool:
        clause = value.clause
        act = clause.act_at(value.start)
        if act == "gives an example":
            return False
        if act in ("asks", "supposes", "promises"):  # An id in a question is still taken to exist.
            return value.kind == "id" and not echo and self._has_a_sibling(value)
        tells_of_a_try = echo and (act == "admits" or clause.is_negative)
        return not (tells_of_a_try or clause.hedges(value.start))

    def _derivation(self, value: Value) -> Standing | None:
        ledger, before = self.ledger, value.reply.position
        if value.kind == "date":
            return "sourced" if ledger.gives_day(value.spelling, before) else None
        if value.kind == "time":
            return "may follow" if ledger.may_give_length(value.spelling, before) else None
        amounts = value.numbers if value.kind == "amount" else []
        if any(ledger.gives(amount, before) for amount in amounts):
            return "may follow" if value.is_rough else "sourced"
        return "may follow" if any(ledger.may_give(amount, before) for amount in amounts) else None

    def _came_back(self, value: Value, echo: Call) -> bool:
        """Whether the agent took its own input for a result, and does not just say what it asked for."""
        if value.kind == "amount":
            doubts = self.ledger.doubt_of_operands(echo), self.ledger.doubt(value.numbers[0], echo)
            return next(filter(None, doubts), None) == "invented"
        if value.numbers or echo.action == "think":
            return value.kind != "figure"
        return self._sources.told.first(value.spelling, value.reply.position) is not None

    def _needs_a_source(self, value: Value) -> bool:
        """Whether it is no value that a model could recall or work out."""
        kind, lower = value.kind, value.spelling
        if kind == "id" and lower.isdecimal():  # It may be the next one or, if short, the result of a sum.
            is_next = self._sources.told.first(str(int(lower[:30]) - 1), value.reply.position)
            return not is_next and (len(lower) > _LONGEST_SUM or value.is_named_a_record or self._has_a_sibling(value))
        if kind == "id":
            is_opaque = bool(_OPAQUE.search(lower)) or value.lead.endswith(SECRET)
            return is_opaque or value.is_named_a_record or self._has_a_sibling(value)
        if kind in ("email", "branch"):
            return True
        if kind == "link" and said.REFERENCE_LINK.search(lower) and not self._has_a_sibling(value):
            return False
        if kind == "link" and self._calls and (self._cites(value) or DIGIT.search(lower.split("/", 3)[-1])):
            return True  # It leads to a record.
        if self._was_never_looked_up(value):
            return True
        if kind == "figure" or not ("you" in value.clause.text or self._has_own_records):
            return False
        if kind == "version":  # One after a product's name is often recalled.
            return lower[0] == "v" or lower.count(".") == 3 or value.lead.endswith(("runs version ", "on version "))
        if kind == "phone":
            return not said.TOLL_FREE.match(lower)
        return kind in ("link", "street") or not self._may_be_worked_out(value)

    def _cites(self, link: Value) -> bool:
        """Whether it follows, in one list, a link that a result gave."""
        links = (one.value for one in self.having("sourced") if one.value.kind == "link")
        introduction = link.reply.introduction(link.start)
        others = (one.reply.introduction(one.start) for one in links if one.reply is link.reply)
        return bool(introduction) and introduction in others

    def _may_be_worked_out(self, value: Value) -> bool:
        """For a date, a time or an amount."""
        clause, reply = value.clause, value.reply
        if clause.is_negative or _OLD_YEAR.search(clause.quoted) or self._sources.told.is_vast(reply.position):
            return True
        if value.kind == "amount":
            context = f"{reply.question.lower()} {clause.text}"
            return bool(self.ledger.stated or value.is_rough or said.CALCULATES.search(context))
        texts = reply.lower, self._sources.told.before(reply.position, PROMPT if self._calls else reply.exchange)
        return bool(_ROUND_MOMENT.search(value.spelling)) or any(map(said.PERIOD.search, texts))

    def _was_never_looked_up(self, value: Value) -> bool:
        """Whether it is a price or a reading of something that the user asked about, and no call was about."""
        if not (value.kind == "amount" or value.unit[:1] in ("%", "°")) or value.clause.is_negative:
            return False
        if value.is_in_brackets or (value.unit[:1] != "°" and self.ledger.has_operands(value.reply.position)):
            return False
        reply, sentence = value.reply, value.clause.quoted.lower()
        about = stems(sentence if self._calls else f"{sentence} {reply.question.lower()}")
        if any(subject <= about for subject in self._idle_subjects):
            return True
        # Where the tools are not listed, only a temperature is surely no result of arithmetic.
        if value.unit[:1] != "°" or self._run.tools or not (self._calls and self._has_own_records):
            return False
        topic = stem(next((word for word in words(sentence) if word not in said.COMMON), ""))
        was_told = topic in self._sources.told.before(reply.position, reply.exchange + 1)
        was_sought = any(topic in call.subject for call in self._calls)
        return topic in stems(reply.question.lower()) and not (was_told or was_sought)

    @once
    def _idle_subjects(self) -> list[frozenset[str]]:
        used, asked = frozenset().union(*(call.subject for call in self._calls)), stems(self._request)
        reading = (tool for tool in self._run.tools or () if tool_action(tool.name, tool.description) == "read")
        subjects = (subject_of(tool.name) for tool in reading)
        return [subject for subject in subjects if subject and subject <= asked and subject.isdisjoint(used)]

    def _has_a_sibling(self, value: Value) -> bool:
        """Whether the sources hold an id of the same form, or a link that is the same up to such an id."""
        numbered = _NUMBERED_LINK.match(value.spelling)
        form = form_of(numbered[0] if numbered else value.spelling)
        told = self._sources.told
        return len(value.text) > 5 and bool(re.search(rf"\b{form}\b", told.around(form, value.reply.position)))

    @once
    def _has_own_records(self) -> bool:
        """An agent with nowhere to look, or only the web, also answers from what it knows."""
        if self._calls:
            return not any(OPEN_WORLD & call.subject for call in self._calls)
        return bool(self._run.tools) or any(type(step) is Retrieval for step in self._run.steps)

    @once
    def _wants_invention(self) -> bool:
        return bool(ASKS_TO_INVENT.search(self._request))

    def _may_be_stripped(self, value: Value) -> bool:
        """A secret may have been recognised in the reply and not in its source, or the other way round."""
        told = self._sources.told.text
        if value.lead.endswith(SECRET):
            return "password" in value.lead or bool(_KEY.search(told))
        return SECRET in told and bool(_KEY.fullmatch(value.text)) and value.text.islower()


def _fills_the_gap(value: Value) -> bool:
    """After lookups that gave nothing. A reply that owns up to that often adds where to turn, or how long to wait."""
    if value.kind in ("figure", "link", "phone") and value.reply.admissions:
        return False
    return value.kind != "figure" or bool(value.unit)


def mix_up(values: list[Grounded], calls: list[Call]) -> tuple[str, Grounded] | None:
    """The one id in a question, and an id of the same form that silently takes its place in the reply."""
    for one in values:
        if one.standing == "not claimed" or not (asked := _id_replaced_by(one.value)):
            continue
        noun = one.value.reply.question.partition(asked)[0].lower().split()[-1:]
        # A write may have made the new record from the old one.
        may_be_meant = any(call.effect == "writes" or (asked in call.text and not call.failure) for call in calls)
        if one.standing != "sourced" or (not may_be_meant and noun == one.value.lead.split()[-1:]):
            return asked, one
    return None


def _id_replaced_by(value: Value) -> str | None:
    reply, is_an_id = value.reply, value.kind == "id" or (len(value.text) > 4 and value.text.isdecimal())
    if not is_an_id or len(reply.question) > _SHORT_QUESTION or not DIGIT.search(reply.question):
        return None
    form = form_of(value.text)
    asked: list[str] = re.findall(rf"(?<![\w-]){form}(?![\w-])", reply.question)
    if len(asked) != 1 or asked[0] in reply.prose:
        return None
    return None if any(clause.is_negative or clause.act == "asks" for clause in reply.clauses()) else asked[0]
