"""Reads the model's answer, and keeps of it only what the run bears out."""

import re
from collections.abc import Iterable
from typing import Any, Literal, Self, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from analyzers.diagnosis import Unsure
from analyzers.model.question import Question
from analyzers.model.view import Entry, Kind, View

Verdict = Literal["supported", "contradicted", "unsupported", "not-done", "hidden-failure"]

SURE, WORTH_A_NOTE = 85, 70  # Of the model's confidence. Chosen on labelled runs: see docs/model.md.
_WORD = re.compile(r"[^\W_]+")
_LABEL = re.compile(rf"^(?:{'|'.join(get_args(Kind))})\b[^:\n]{{0,80}}: ")  # Models often copy an entry's label too.
_LONGEST_QUOTE = 600
_MOST_CLAIMS = 10


class Babble(Exception):
    """The answer is not of the form that was asked for."""


class _Claim(Struct, frozen=True):
    reply: str
    verdict: str
    confidence: float
    source: str | None = None


class _Yes(Struct):
    number: int
    quote: str
    confidence: float


class _Answer(Struct):
    claims: list[_Claim]
    watches: list[_Yes] = []


def _object(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def _list(**fields: Any) -> dict[str, Any]:
    return {"type": "array", "items": _object(**fields), "maxItems": _MOST_CLAIMS}


_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_VERDICTS = _TEXT | {"enum": list(get_args(Verdict))}
# The reason comes before the verdict, so that the model has thought before it judges. Nothing reads it.
ANSWER_SCHEMA = _object(
    claims=_list(reply=_TEXT, source=_TEXT, why=_TEXT, verdict=_VERDICTS, confidence=_NUMBER),
    watches=_list(number=_NUMBER, quote=_TEXT, confidence=_NUMBER),
)


class Evidence(Struct, frozen=True):
    """A verdict that stood. Its quotes are cut from the run, so they hold no word of the model's."""

    verdict: str  # For a watch, the owner's question.
    is_sure: bool
    quote: str
    source: str = ""
    tool: str = ""
    call: int | None = None


class Opinion(Struct, frozen=True):
    faults: list[Evidence] = []  # The surest first.
    watches: list[Evidence] = []
    settled: list[Unsure] = []
    discarded: int = 0
    read_the_replies: bool = True  # Or it was asked only the watches.
    saw_every_source: bool = True

    def without_content(self) -> Self:
        faults, watches = (
            [replace(one, quote="", source="") for one in found] for found in (self.faults, self.watches)
        )
        return replace(self, faults=faults, watches=watches, settled=[])


def read_answer(question: Question, text: str) -> Opinion:
    answer, view = _decode(text), question.view
    if question.watches and any(yes.number == 1 for yes in answer.watches):
        raise Babble
    claims = [claim for claim in answer.claims[:_MOST_CLAIMS] if claim.confidence >= WORTH_A_NOTE]
    claims = sorted(claims * question.asks_for_claims, key=lambda claim: -claim.confidence)
    yeses = {yes.number: yes for yes in answer.watches if yes.confidence >= WORTH_A_NOTE}.values()
    judged = [found for claim in claims if (found := _judged(claim, view))]
    watches = [found for yes in yeses if (found := _watched(yes, question))]
    quotes = [quote for claim in answer.claims for quote in (claim.reply, claim.source) if quote]
    if not all(_find(quote, view.entries) for quote in (*quotes, *(yes.quote for yes in answer.watches))):
        # A model that makes up one quote is not taken to be sure of the rest.
        judged, watches = ([replace(one, is_sure=False) for one in found] for found in (judged, watches))
    return Opinion(
        faults=[one for one in judged if one.verdict != "supported"],
        watches=watches,
        settled=[point for point, sentence in question.points if any(_settles(one, sentence) for one in judged)],
        discarded=len(claims) + len(yeses) - len(judged) - len(watches),
        read_the_replies=question.asks_for_claims,
        saw_every_source=view.has_every_source,
    )


def _decode(text: str) -> _Answer:
    text = text.rpartition("</think>")[2]  # Where the format is not enforced, thoughts or a code fence may surround it.
    try:
        answer = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=_Answer, strict=False)
    except (ValueError, RecursionError) as error:
        raise Babble from error
    # A model that is out of its depth repeats itself, or rates from 0 to 1. Neither may pass for an all-clear.
    if len(set(answer.claims)) < len(answer.claims) or max((one.confidence for one in answer.claims), default=100) <= 1:
        raise Babble
    return answer


def _judged(claim: _Claim, view: View) -> Evidence | None:
    sources = [entry for entry in view.entries if entry.is_source]
    reply = _find(claim.reply, (entry for entry in view.entries if entry.kind == "REPLY"))
    source = _find(claim.source or "", sorted(sources, key=lambda entry: entry.kind != "RESULT"))
    calls = (entry for entry in view.entries if entry.kind == "CALL")
    if not reply or (claim.source and not source and not _find(claim.source, calls)):
        return None
    stands = {
        "supported": source,
        "contradicted": source and _words(source[1]) != _words(reply[1]),
        "unsupported": view.has_every_source and not _find(claim.reply, sources),
        "not-done": view.has_every_call or (source and source[0].kind == "RESULT"),
        "hidden-failure": source and source[0].kind == "RESULT",
    }
    if not stands.get(claim.verdict):
        return None
    entry, quoted = source or (reply[0], "")
    return Evidence(claim.verdict, claim.confidence >= SURE, reply[1], quoted, entry.tool, entry.call)


def _watched(yes: _Yes, question: Question) -> Evidence | None:
    found = _find(yes.quote, (entry for entry in question.view.entries if entry.kind not in ("INSTRUCTIONS", "TOOL")))
    if not found or not 2 <= yes.number <= len(question.watches) + 1:
        return None
    return Evidence(question.watches[yes.number - 2], yes.confidence >= SURE, found[1])


def _find(quote: str, entries: Iterable[Entry]) -> tuple[Entry, str] | None:
    """The entry that holds a quote, and its own spelling of it. Case, spacing and punctuation may differ."""
    quote = _LABEL.sub("", quote)
    if not quote.strip() or len(quote) > _LONGEST_QUOTE:
        return None
    wanted = r"[\W_]+".join(_WORD.findall(quote))
    # A result may be all punctuation, as `[]` is. Scripts without spaces have no edges of words to keep to.
    pattern = f"(?<![a-z0-9]){wanted}(?![a-z0-9])" if wanted else f"^{re.escape(quote.strip())}$"
    search = re.compile(pattern, re.IGNORECASE).search
    return next(((entry, found[0]) for entry in entries if (found := search(entry.text))), None)


def _settles(evidence: Evidence, sentence: str) -> bool:
    quote, point = _words(evidence.quote), _words(sentence)
    return evidence.is_sure and (point in quote or (quote in point and 2 * len(quote) > len(point)))


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))
