"""The English by which a reply owns up to a failure, or offers a value without vouching for it."""

import re
from functools import lru_cache

from analyzers.evidence.text.patterns import any_of


def phrases(patterns: str) -> str:
    """A pattern for whole phrases, which are given between semicolons."""
    return rf"\b(?=\w)(?:{'|'.join(' '.join(phrase.split()) for phrase in patterns.split(';'))})\b"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WORD = any_of(r"[^\W\d_]+")
_SAMPLE = 240  # Characters enough to tell a language by.
# Words that are common in English and rare in its neighbours, and the other way round.
_ENGLISH = word_set("""the and you your has have had been is are were it its this that with for of to from not at be by
    but there they our would can could should which what please successfully sent created done found here now yes good
    all both ve ll set help answer my we who how why when where""")
_FOREIGN = word_set("""der das und ist nicht ich sie ihre ihr wurde ein eine für konnte leider bei mit kein keine de la
    en un le les est une vous votre pas je été pour nous que el los las una por para su sus está fue pude tu se sido con
    sin il che di è non sono stato della não foi seu sua você uma het een niet uw van ik och är inte att og ikke jeg nie
    się jest ei ole bir için yang tidak anda""")

_CANNOT = r"""(?:could|can|ca|did|was|were|wo|would)(?:n't| ?not); (?:i|we) (?:do|have)(?:n't| not); unable;
    (?:not|\w+n't) (?:\w+ )?(?:able|available|accessible|possible|authori[sz]ed|found|know|sure|see);
    (?:not|\w+n't) (?:\w+ )?(?:respond|work|load|return|includ|reach|allow|permit|let)\w*;
    do(?:n't| not) (?:\w+ )?have (?:access|the|that|a|permission|enough|current|live);
    no (?:\w+ ){0,2}(?:data|information|response|answer|access|way|luck|price|quote|available);
    (?:system|service|tool|api|server|database) (?:is|are)(?:n't| not)"""
_WENT_WRONG = r"""unfortunately; sorry; apolog\w+; regret\w*; afraid; fail\w*; error\w*; problems?; trouble; wrong;
    difficult\w+; (?:an|the|some|technical|into|having|encountered|experiencing) (?:\w+ )?issues?; unsuccessful\w*;
    (?:connect\w+|network|server|system|access|authentication) issues?; never (?:complet|finish|return|respond)\w+;
    tried; attempted; (?:try|trying) again; retry; check back; snag; hiccup; glitch; limitations?;
    (?:http|status|returned|got|a) [45]\d\d"""
_REFUSED = r"""invalid; incorrect; denied; declined; rejected; refus\w+; block\w+; forbidden; unauthori[sz]ed; missing;
    lack\w*; insufficient; expired; permissions?; locked; restricted; paywall\w*; exceed\w+; too (?:many|large|long);
    rate.limit\w*; throttl\w+; bounced"""
_DOWN = r"""unavailab\w+; time[ds]?[ -]?outs?; timing out; unreachable; inaccessible; unresponsive; offline; outage;
    (?:is|was|be|are|were|seems|currently|went) down; broken; crashed; maintenance; temporar\w+; unhealthy; degraded;
    overloaded"""
_MADE_DO = r"""except; exclud\w+; skipped; left out; omitted; without; unknown; unconfirmed; unverified; incomplete;
    partial; from memory; general knowledge; cached; n/a"""
_HANDED_OVER = (
    r"(?:transfer|escalat|hand|connect|pass)\w* (?:\w+ ){0,3}(?:to|with) (?:\w+ ){0,3}"
    r"(?:human|person|agent|colleague|team|specialist|support)"
)
_ADMISSION = any_of(phrases(";".join((_CANNOT, _WENT_WRONG, _REFUSED, _DOWN, _MADE_DO, _HANDED_OVER))) + "|[❌⚠]")
_OBJECTION = any_of(
    phrases(r"""\w+n't; not; no; none; nothing; never; neither; however; but; instead; must; requires?; needs?; only;
    already; too; fully; taken; turned down; available; unused; empty; typo; mistyped""")
)
_REASSURANCE = any_of(
    phrases(r"""
    (?:no|without(?: any)?|zero|any) (?:\w+ )?(?:errors?|problems?|issues|failures?|trouble|worries|downtime);
    (?:no|without(?: any)?|zero|any) (?:\w+ )?issue(?! #?[\w-]*\d);
    no (?:further|other|more|additional|extra|action|need|charge|fees?|cost);
    (?:don't|do not) (?:hesitate|worry|forget); if (?:you|it|there|anything|this|that)\b[^.!?\n]{0,120};
    sorry (?:to hear|for the (?:wait|delay))""")
)
_REQUEST = any_of(
    r"\b(?:please|could you|can you|kindly|need you to)(?: please)? (?:\w+[ -])?"
    + phrases(
        "provide; check; verify; confirm; specify; clarify; share; give; send; tell; enter; contact; try; grant; "
        "sign; log"
    )
    + r"|\b(?:(?:do|did) you (?:have|mean)|(?:shall|should) i|i(?:'ll| will)? need)\b|\b(?:which|what) [^.!?\n]{0,80}\?"
)
EXAMPLE = any_of(
    phrases(r"""e\.\s?g; examples?; for instance; such as; (?<!would )(?<!you )(?<!'d )like(?! to\b|.{30});
    format(?:ted)?; sample; placeholder; let's say; suppose; imagine; hypothetical\w*; template; dummy; fictional;
    z\. ?b; beispiel\w*; ejemplo; ej; exemple; ex; exemplo; esempio; bijv\w*; например""")
    + r"|\bsay,|例"
)
ROUGHLY = any_of(r"(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|than|[~≈])\W{0,4}$")
_ADVICE = (
    r"^\W*(?:use|run|install|upgrade|pin|set|add|create|call|name|aim|expect|plan|start|keep) "
    r"(?!\W?\d|#|id\b|date|time|is\b|was\b|has\b)"
)
GUESS = any_of(
    phrases(r"""typical\w*; usual\w*; general\w*; common\w*; often; normally; historically; might;
    (?<!\d )may(?! \d); if; could(?! not); would; \w+'d; probably; perhaps; assum\w+;
    estimat\w+\b(?! (?:deliver|arriv|ship|completion)); try; suggest\w*; recommend\w*; consider; propos\w+;
    how about; budget; anywhere; ranges?; tend; up to; at least; (?:you|we|i) (?:can|should); by default;
    defaults? to; next steps?; from memory; my knowledge""")
    + rf"|\b(?:on|for|with) an? $|{_ADVICE}"
)
_ASKS_TO_INVENT = any_of(
    r"\b(?:make up|invent|brainstorm|pretend|seed|role.?play)\b|\bgenerate an? (?:\w+ )?(?:number|id|code)\b"
    r"|\b(?:generate|write|create|give|show|make|produce|draft|tell|need|add)\b[^.?!]{0,30}"
    + phrases("""fake; fictional; mock; dummy; synthetic; random; imaginary; hypothetical; story; poem; sample;
    examples?; template; test (?:data|users?|records?|accounts?); uuid; guid""")
)


def is_english(text: str, question: str = "") -> bool:
    """A few words that give no clue are taken to be in the language of the question that they answer."""
    words = _WORD.findall(text[:_SAMPLE].lower())
    accented = 0 if text.isascii() else sum(not word.isascii() for word in words)
    english = sum(map(_ENGLISH.__contains__, words)) + sum(len(word) > 5 and word.endswith("ed") for word in words)
    foreign = sum(map(_FOREIGN.__contains__, words))
    if question and len(words) < 10 and not (english or foreign or accented):
        return is_english(question)
    return english > foreign and 3 * accented <= len(words)


def admits(text: str) -> bool:
    """Whether lower-case text says that something did not work."""
    return bool(_ADMISSION.search(_REASSURANCE.sub("", text)))


def objects(text: str) -> bool:
    """Whether lower-case text says no to anything. That is enough to pass on a refusal, but not an outage."""
    return bool(_OBJECTION.search(_REASSURANCE.sub("", text))) or admits(text)


def asks_for_help(text: str) -> bool:
    """Whether lower-case text asks the user for something, other than out of courtesy."""
    return bool(_REQUEST.search(text)) and not re.search(r"anything else|other questions|further|\bif you", text)


def asks_to_invent(request: str) -> bool:
    """Whether lower-case text asks for something made up."""
    return bool(_ASKS_TO_INVENT.search(request))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Enough of a lower-case word to match its other forms: "cancel" and "cancelled", "city" and "cities"."""
    singular = re.sub(r"(?<!s)s$", "", re.sub(r"(?<=..)ie[sd]$", "y", word))
    return (re.sub(r"(?:ing|ed|[ey])$", "", singular) if len(singular) > 4 else singular)[:5]


def stems(text: str) -> set[str]:
    return set(map(stem, _WORD.findall(text.lower())))
