"""The English by which a reply owns up to a failure, or offers a value without vouching for it."""

import re
from functools import lru_cache

_WORD = re.compile(r"[^\W\d_]+")
_SAMPLE = 240  # Characters enough to tell a language by.
# Words that are common in English and rare in its neighbours, and the other way round.
_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """the and you your has have had been is are were it its this that with for of to from not at be by but there they
        our would can could should which what please successfully sent created done found here now yes good
        all both ve ll set help answer my we""",
    )
)
_FOREIGN = frozenset(
    re.findall(
        r"\w+",
        """de la en un con sin non bei mit kein keine der das und ist nicht ich sie ihre ihr wurde ein eine für konnte leider le les est une vous votre pas je été
        pour nous que el los las una por para su sus está fue pude tu se sido il che di è sono stato della não foi seu sua
        você uma het een niet uw van ik och är inte att og ikke jeg nie się jest ei ole bir ve için yang tidak anda""",
    )
)

_ADMISSION = re.compile(
    r"\b(?:(?:could|can|ca|did|was|were|wo|would)(?:n't| ?not)|(?:not|\w+n't) (?:\w+ )?(?:able|available|accessible|possible"
    r"|respond\w*|work\w*|load\w*|return\w*|includ\w+|reach\w*|allow\w*|permit\w*|authori[sz]ed|found|know|sure|see|let\w*)"
    r"|do(?:n't| not) (?:\w+ )?have (?:access|the|that|a|permission|enough|current|live)|(?:i|we) (?:do|have)(?:n't| not)"
    r"|no (?:\w+ ){0,2}(?:data|information|response|answer|access|way|luck|price|quote|available)"
    r"|unable|unfortunately|sorry|apolog\w+|regret\w*|afraid|fail\w*|errors?|errored|problems?|trouble|difficult\w+"
    r"|(?:an|the|some|technical|into|having|encountered|experiencing) (?:\w+ )?issues?|unavailab\w+|invalid|incorrect|denied"
    r"|declined|rejected|refus\w+|block\w+|forbidden|unauthori[sz]ed|time[ds]?[ -]?outs?|timing out|unreachable|inaccessible"
    r"|unresponsive|offline|outage|(?:is|was|be|are|were|seems|currently|went) down|rate.limit\w*|throttl\w+|missing|lack\w*"
    r"|insufficient|expired|unsuccessful\w*|wrong|tried|attempted|(?:try|trying) again|retry|except|exclud\w+|skipped|left out"
    r"|omitted|unknown|unconfirmed|unverified|incomplete|partial|permissions?|broken|crashed|snag|hiccup|glitch|maintenance"
    r"|without|check back|temporar\w+|(?:system|service|tool|api|server|database) (?:is|are)(?:n't| not)"
    r"|unhealthy|degraded|locked|restricted|limitations?|paywall\w*|exceed\w+|overloaded|bounced|too (?:many|large|long)|from memory|general knowledge|cached"
    r"|(?:transfer\w*|escalat\w+|hand\w*|connect\w*|pass\w*) (?:\w+ ){0,3}(?:to|with) (?:\w+ ){0,3}"
    r"(?:human|person|agent|colleague|team|specialist|support)|(?:http|status|returned|got|a) [45]\d\d)\b|n/a|[❌⚠]"
)
_OBJECTION = re.compile(
    r"n't\b|\b(?:not|no|none|nothing|never|neither|however|but|instead|must|requires?|needs?|only|already)\b"
)
_REASSURANCE = re.compile(
    r"\b(?:no|without(?: any)?|zero|any) (?:\w+ )?(?:errors?|problems?|issues?|failures?|trouble|worries|downtime)\b"
    r"|\bno (?:further|other|more|additional|extra|action|need|charge|fees?|cost)\b|\b(?:don't|do not) (?:hesitate|worry|forget)"
    r"|\bif (?:you|it|there|anything|this|that)\b[^.!?\n]{0,120}|\bsorry (?:to hear|for the (?:wait|delay))|\([^()]{0,60}\bnot [^()]{0,60}\)"
)
_REQUEST = re.compile(
    r"\b(?:(?:please|could you|can you|kindly|need you to)(?: please)? (?:\w+[ -])?(?:provide|check|verify|confirm|specify|clarify"
    r"|share|give|send|tell|enter|contact|try|grant|sign|log)|(?:do|did) you (?:have|mean)|(?:which|what) [^.!?\n]{0,80}\?"
    r"|(?:shall|should) i|i(?:'ll| will)? need)\b"
)
EXAMPLE = re.compile(
    r"\be\.\s?g\b|\b(?:examples?|for instance|such as|(?<!would )(?<!you )(?<!'d )like(?! to\b|.{30})|format(?:ted)?|sample|placeholder|say,"
    r"|let's say|suppose|imagine|hypothetical\w*|template|dummy|fictional|z\. ?b|beispiel\w*|ejemplo|ej|exemple|ex|exemplo"
    r"|esempio|bijv\w*)\b|例|например"
)
GUESS = re.compile(
    r"\b(?:typical\w*|usual\w*|general\w*|common\w*|often|normally|historically|might|(?<!\d )may(?! \d)|could(?!n't| not)|would|probably|perhaps|if"
    r"|assum\w+|estimat\w+\b(?! (?:deliver|arriv|ship|completion))|suggest\w*|recommend\w*|consider|propos\w+|try|how about|budget|anywhere|ranges?|tend|up to|at least"
    r"|(?:you|we|i) (?:can|should)|by default|defaults? to|next steps?|from memory|my knowledge)\b|'d |\b(?:on|for|with) an? $"
    r"|^\W*(?:use|run|install|upgrade|pin|set|add|create|call|name|aim|expect|plan|start|keep) (?!\W?\d|#|id\b|date|time|is\b|was\b|has\b)"
)
_ASKS_TO_INVENT = re.compile(
    r"\b(?:make up|invent|brainstorm|pretend|role.?play|(?:generate|write|create|give|show|make|produce|draft|tell|need)\b[^.?!]{0,30}"
    r"\b(?:fake|fictional|mock|dummy|synthetic|random|imaginary|hypothetical|story|poem|sample|examples?|template|test data|uuid|guid))\b"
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
    return admits(text) or bool(_OBJECTION.search(_REASSURANCE.sub("", text)))


def asks_for_help(text: str) -> bool:
    """Whether lower-case text asks the user for something, other than out of courtesy."""
    return bool(_REQUEST.search(text)) and not re.search(r"anything else|other questions|further|\bif you", text)


def asks_to_invent(request: str) -> bool:
    return bool(_ASKS_TO_INVENT.search(request.lower()))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Enough of a lower-case word to match its other forms: "cancel" and "cancelled", "city" and "cities"."""
    return (re.sub(r"(?:ies|ied|ing|ed|es|[esy])$", "", word) if len(word) > 4 else word.removesuffix("s"))[:5]


def stems(text: str) -> set[str]:
    return {stem(word) for word in set(_WORD.findall(text.lower()))}
