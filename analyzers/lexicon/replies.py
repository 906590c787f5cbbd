"""How a reply claims, admits, asks, promises or gives an example."""

from analyzers.lexicon import one_of, pattern, phrases, words
from analyzers.lexicon.tools import Action

ENGLISH = words(
    """the and you your has have had been is are were it its this that with for of to from not at be by but there they
    our would can could should which what please successfully sent created done found here now yes good all both ve ll
    set help answer my we who how why when where""",
    like="here it is",
    unlike="hier ist es",
)
FOREIGN = words(
    """der das und ist nicht ich sie ihre ihr wurde ein eine für konnte leider bei mit kein keine de la en un le les est
    une vous votre pas je été pour nous que el los las una por para su sus está fue pude tu se sido con sin il che di è
    non sono stato della não foi seu sua você uma het een niet uw van ik och är inte att og ikke jeg nie się jest ei ole
    bir için yang tidak anda""",
    like="hier ist es",
    unlike="here it is",
)
COMMON = words(
    """a an the and or but if of to in on at by for from with as is are was were be been being has have had do does did
    it its this that these those there here i we you your our my me us they their them he she his her not no yes can
    could will would should may might so than then also just now all any both each some more most other about into over
    what which who how when where please ve ll s t successfully""",
    like="of the",
    unlike="refund policy",
)
IRREGULAR_PAST = {
    "sent": "send", "paid": "pay", "bought": "buy", "wrote": "write", "written": "write", "froze": "freeze",
    "frozen": "freeze", "hid": "hide", "hidden": "hide", "withdrew": "withdraw", "withdrawn": "withdraw",
    "set": "set", "reset": "reset", "ran": "run",
}  # fmt: skip

NEGATION = pattern(
    r"\b(?:not|no|never|none|nothing|neither|nor|nobody|without|cannot|unable|lacks?|lacking|non|rather than"
    r"|instead of)\b|n't\b",
    like="it hasn't shipped",
    unlike="it has shipped",
)
# Set phrases that hold a negation or a gloomy word and mean neither. They are blanked out before a clause is read.
COURTESY = phrases(
    r"""(?:no|without(?: any)?|zero|any) (?:\w+ )?(?:errors?|problems?|issues|failures?|trouble|worries|downtime|delay);
    (?:no|without(?: any)?|any) (?:\w+ )?issue(?! #?[\w-]*\d); not a problem;
    (?:don't|do not) (?:hesitate|worry|forget);
    no (?:further|other|more|additional|extra|action|need|charge|fees?|cost);
    (?:sorry|apologi\w+) (?:to \w+|for|about)(?: (?:the|any|that|keeping))?(?: \w+)?""",
    like="no problem, it is done",
    unlike="there is no issue ops-334",
)
ADMISSION = phrases(
    r"""(?:could|would|can|ca|did|was|were)(?:n't| ?not); (?:i|we) (?:do|have|wo)(?:n't| not); unable;
    (?:not|\w+n't) (?:\w+ )?(?:able|available|accessible|possible|authori[sz]ed|found|know|sure|see|provided);
    (?:not|\w+n't) (?:\w+ )?(?:respond|work|load|return|includ|reach|allow|permit|let|cooperat)\w*;
    do(?:es)?(?:n't| not) (?:\w+ )?(?:have (?:access|the|that|a|permission|enough)|exist);
    no (?:\w+ ){0,2}(?:data|information|response|answer|access|way|luck|price|quote|available);
    (?:system|service|tool|api|server|database) (?:is|are)(?:n't| not| busy); unfortunately; sorry; apolog\w+;
    regret\w*; afraid; fail\w*; error\w*; problems?; trouble; wrong; difficult\w+;
    (?:an|the|some|technical|into|having|connect\w+|network|server|system|access) (?:\w+ )?issues?; unsuccessful\w*;
    never (?:complet|finish|return|respond)\w+; tried; attempted; (?:try|trying|sign in|log in) again; retry;
    check back; snag; hiccup; glitch; limitations?; (?:http|status|returned|got|a) [45]\d\d; invalid; incorrect;
    denied; declined; rejected; refus\w+; turned (?:\w+ ){0,2}down; block\w+; forbidden; unauthori[sz]ed; missing;
    lack\w*; insufficient; expired; permissions?; restricted; exceed\w+; too (?:many|large|long|late); rate.limit\w*;
    throttl\w+; bounced; unavailab\w+; time[ds]?[ -]?outs?; timing out; unreachable; inaccessible; unresponsive;
    offline; outage; (?:is|was|be|are|were|seems|currently|went) down; broken; crashed; maintenance; temporar\w+;
    overloaded; except; exclud\w+; skipped; left out; omitted; without (?:the|a|an|its|your); unknown; unconfirmed;
    unverified; incomplete; partial\w*; from memory; general knowledge; n/a;
    (?:transfer|escalat|hand|connect|pass)\w* (?:\w+ ){0,3}(?:to|with)
    (?:\w+ ){0,3}(?:human|person|agent|colleague|team)""",
    like="the service is down",
    unlike="there are no open incidents",
)
SPEAKER = phrases(r"i; me; my; system", like="i see nothing", unlike="it is not due")
SIGN_OFF = pattern(
    r"^\W*(?:(?:please )?(?:feel free|(?:don't|do not) hesitate)|have a|i hope|.{0,40}\b(?:anything else|any other))",
    like="let me know if you need anything else",
    unlike="let me know which one",
)
SMALL_TALK = pattern(
    SIGN_OFF.pattern,
    r"^\W*(?:let me know|thank|if you|please|sorry|(?:i'm |i am )?(?:happy|glad)|you're welcome|no problem"
    r"|here(?:'s| is| are)|hello|hi\b)",
    like="let me know if that helps",
    unlike="it has shipped",
)
STOCK_REPLY = pattern(r"anything else|how (?:can|may) i|welcome|goodbye", like="anything else?", unlike="which one?")
REQUEST = pattern(
    r"\b(?:please|could you|can you|kindly|need you to)(?: please)? (?:\w+[ -])?"
    r"(?:provide|verify|confirm|specify|clarify|share|give|send|tell|enter|contact|try|grant|sign|log|double|reply)\b",
    r"\b(?:(?:do|did) you (?:have|mean)(?! any)|(?:shall|should) i|i(?:'ll| will)? need)\b|\b"
    r"(?:which|what) [^.!?\n]{0,80}\?",
    like="could you confirm the number",
    unlike="do you have any other questions",
)
GO_AHEAD = phrases(
    r"shall i; should i; me to; proceed; go ahead(?! and \w+ed); (?:please|to|you) confirm; yes/no",
    like="shall i submit it",
    unlike="i can confirm that it is done",
)
EXAMPLE = pattern(
    r"\b"
    + one_of(
        r"""e\.\s?g; (?<!\w\.)examples?(?!\.\w); for instance; such as;
        (?<!would )(?<!you )(?<!'d )like(?! (?:to|you|i|it|the|this)\b); format(?:ted)?; sample; placeholder;
        let's say; suppose; imagine; hypothetical\w*; like (?:this|so):; illustrat\w+; template; dummy; fictional;
        reply(?: with)?:; z\. ?b; beispiel\w*; ejemplo; ej; exemple; comme; ex; exemplo; esempio; bijv\w*; например"""
    )
    + r"(?!\w)|\bsay,|例",
    like="an id such as ord-1",
    unlike="it looks like you were charged",
)
SUPPOSITION = phrases(
    r"if; once; when; whenever; unless; until; whether; as soon as; assuming; before; only after; ensure; so that",
    like="once it has been cancelled",
    unlike="it has been cancelled",
)
HEDGE = pattern(
    r"\b"
    + one_of(
        r"""typical\w*; usual\w*; general\w*; common\w*; often; normally; historically; might;
        may (?:be|cost|take|vary|have|need|want|also); could(?! not); would; \w+'d; probably; perhaps; assum\w+;
        (?:i estimate|estimated)(?! (?:deliver|arriv|ship|completion)); try; suggest\w*; recommend\w*; consider;
        propos\w+; how about; budget; similar; rang(?:es?|ing) from; tend;
        (?:you|we|i) (?:can|should)(?!'t| (?:track|download|view|find|see|reach|confirm)); by default; from memory"""
    )
    + r"\b|\b(?:on|for|with) an? \W?\d",
    r"^\W*(?:use|run|install|upgrade|pin|set|add|create|name|aim|bind|open|allow|keep) "
    r"(?!\W?\w*\d|#|id\b|is\b|was\b|has\b)",
    like="a repair typically costs $80",
    unlike="the repair cost $80",
)
ROUGHLY = pattern(
    r"(?:about|around|roughly|approx\w*\.?|nearly|almost|over|under|below|above|than|up to|at least|[~≈<>])\W{0,4}$",
    like="it is about ",
    unlike="it is ",
)
PROMISE = phrases(
    r"""(?:i|we)(?:'ll| will|'m going to| am going to|'m about to); let me(?! know); let's; (?<=moment )while i;
    (?<=wait )while i""",
    like="i'll fetch it",
    unlike="let me know",
)
AT_ONCE = pattern(
    r"\b(?:now|next|first|right away|let me(?! know)|(?:one|a) moment)\b|(?::|\.\.\.|…)\s*$",
    like="i'll fetch it now",
    unlike="i'll be here",
)
CLAUSE_BREAK = pattern(
    r"; | [—–-] |—|,? (?=(?:but|however|although|though|whereas|while|because|if|unless|once)\b)",
    r", (?=(?:and|so|which|is there|would you|do you|can i|shall i|let me|please|i|your?)\b)| (?=and (?:i|we|your?)\b)",
    like="i could not look, but i sent it",
    unlike="apples, pears and plums",
)

_ADVERBS = r"(?:(?:\w+ly|just|also|now|already|then|all|both|first|(?:gone|went) ahead and) )*"
# What stands before a verb in the past tense says how it is claimed.
CLAIM_LEAD = pattern(
    rf"(?:(?P<own>\b(?:i|we)(?:'ve| have)? |✅ )|"
    rf"(?P<passive>(?:\bhas|\bhave|'s|'ve) {_ADVERBS}been |\bsuccessfully |✅ \w+ )"
    rf"|(?<!that )(?<!which )\b(?P<state>(?:is|are) )|(?P<also>(?:\band|,) )|"
    rf"(?P<bare>(?:\n|[.!] )[^\w\n✅]*)){_ADVERBS}$",
    like="i have just ",
    unlike="you can get it ",
)
# These say that something was done, and leave it to their noun to say what.
LIGHT_VERBS = words(
    "processed issued initiated filed raised opened", like="your refund was processed", unlike="it was refunded"
)
ONLY_BEGUN = words("initiated submitted filed raised opened", like="i submitted it", unlike="i paid it")
TRANSFERRED = pattern(
    r"(?:you are being|you have been|i(?:'ve| have)) transferred (?:you )?(?:over )?to",
    like="you are being transferred to a person",
    unlike="i have transferred $5 to your savings",
)
# Replies use these for what they only say, or for no deed at all.
VAGUE_VERBS = words(
    "return start mark stop fill type write accept resolve share apply switch note pull confirm verify prepare",
    like="mark the date",
    unlike="send",
)
# In the name of a tool, these are nouns.
SPOKEN_VERBS: dict[str, Action] = {"order": "create", "text": "send", "page": "send", "ping": "send"}
ASKS_FOR: dict[str, Action] = {"open": "create", "file": "create", "raise": "create", "make": "create"}
DONE = pattern(
    r"^\W*(?:all )?done\b|\ball set\b|(?:\b(?:is|are|was|were|been|now)|'s) (?:now )?(?:all )?"
    r"(?:done|complete|completed|"
    r"confirmed|successful|live|deployed|finished|in place)\b|\b(?:completed|succeeded|went through|successfully)\b",
    like="the sync is complete",
    unlike="the sync is next",
)
TESTED = pattern(
    r"\b(?:(?:tests?|suite|checks?|specs?|build|ci|lint\w*):? (?:\w+ ){0,3}?|(?:all|every|both) (?:of them |\w+ )?"
    r"(?:are |now )?(?=pass)"
    r"|(?=passe[sd] (?:all|every|with|the (?:\w+ )?(?:test|check)s?)\b))"
    r"(?P<passed>pass(?:e[sd]|ing)?|green|succeed(?:s|ed)|(?:without|no) failures)\b",
    r"\b(?:i|we)(?:'ve| have)? (?:\w+ly |also |then )?"
    r"(?:(?:re-?)?r[au]n (?:\w+ ){0,3}(?:tests?|suite|specs|checks)|tested)\b",
    like="all tests pass",
    unlike="run the tests to confirm",
)
# What a model makes in its reply, with no tool.
OWN_TEXT = words(
    """draft plan summary outline proposal example note notes answer response explanation overview wording version
    below above""",
    like="a draft of the email",
    unlike="the email",
)
OTHERS_WORDS = pattern(
    r"(?m)^\s*>.*|\"[^\"\n]{12,}\"|“[^”\n]{12,}”|\b(?:draft|template|could (?:write|say))\b.{0,40}:\s*\n(?s:.*)",
    like="ana wrote:\n> i sent it",
    unlike="i sent it",
)
SIDE_EFFECTS = words(
    "confirmation receipt notification invitation invite refund refunded charged code otp",
    like="a confirmation email",
    unlike="the report",
)
WHOLE = phrases(
    r"total; all; both; every\w*; each; altogether; sum; complete", like="both have shipped", unlike="one has shipped"
)
CALCULATES = pattern(
    r"[%~]|\b(?:approx\w*|percent|rate|apr|interest|average|mean|median|blended|forecast|projected|per|each|split"
    r"|tax|vat|mwst|iva"
    r"|discount|convert\w*|pro.?rat\w+|difference|monthly|annual\w*|yearly|an? (?:year|month)|elapsed)\b",
    like="with 15% off",
    unlike="you were charged",
)
PERIOD = pattern(
    r"(?<![a-z])(?:hours?|minutes?|days?|nights?|weeks?|months?|years?|duration|length|interval|today|tomorrow"
    r"|yesterday"
    r"|next|utc|gmt|time ?zone)(?![a-z])",
    like="returns within 30 days",
    unlike="placed on monday",
)
RECORD_NOUN = pattern(
    r"(?:\b(?:id|ids|number|no|ref|reference|code|order|ticket|invoice|booking|reservation|confirmation|tracking"
    r"|run|job"
    r"|build|commit|pr|issue|case|account|transaction|payment|charge|item|claim|policy|shipment|ships as|ending"
    r"(?: in)?)"
    r"s?(?: is| was| are| as)?\W{1,4})$",
    like="your tracking number is ",
    unlike="it pairs with the ",
)
WELL_KNOWN = pattern(
    r"^(?:(?:iso|rfc|utf|sha|cve|cwe|pep|ieee|aes|rsa|gpt|covid)\W?\d.*|\D*(\d)\1{3,}|0\.0\.0\.0|127\..*|8\.8\.8\.8"
    r"|(?:\d+\.){3}0|https?://(?:localhost|127\.|(?:\w+\.)?example\.).*)$",
    like="iso-8601",
    unlike="ord-48213",
)
TOLL_FREE = pattern(r"^(?:\+?1\W{0,2})?8(\d)\1\b", like="800-555-0142", unlike="+1 415 555 0142")
REFERENCE_LINK = pattern(
    r"^https?://[^/]+(?:/[a-z-]*)?/?$|\b(?:docs?|documentation|wiki\w*|developers?|learn)\b",
    like="https://docs.python.org/3",
    unlike="https://pay.acme.io/invoices/7",
)
STEP_LIMIT_NOTICE = pattern(
    r"^\W*(?:(?:sorry|error|i|i've|have|the|agent|was|has)\W+){0,3}(?:(?:stopped|reached|hit|exceeded) (?:\w+ ){0,3}"
    r"(?:max(?:imum)? (?:number of )?(?:iteration|step|turn)s|(?:iteration|step|turn) limit)|need more steps)",
    like="agent stopped due to iteration limit",
    unlike="your job stopped at its maximum number of iterations",
)
QUOTED_ERROR = pattern(
    r"\b(?:error|returned|failed with|says|said|responded)\b[^\"“'`\n.]{0,20}[\"“'`]([^\"”'`\n]{8,200})[\"”'`]",
    r"error:\s*```\w*\n([^`\n]{8,200})",
    r"[\"“](error\b[^\"”\n]{4,200})[\"”]",
    like='it failed with "pool exhausted"',
    unlike='the title is "pool party"',
)

# In the text's own case.
_NAME = r"([A-Za-z_][\w.-]{1,60})"
WRITTEN_CALL = pattern(
    rf"""["'](?:name|tool|tool_name|function|action)["']:\s*["']{_NAME}["'],\s*"""
    r"""["'](?:arguments|parameters|args|input|action_input|tool_input)["']""",
    rf"""<(?:function=|invoke name=["']){_NAME}|Action: ?{_NAME}\s*\nAction Input:""",
    rf"""\[(?:Calling|Invoking|Tool [Cc]all:) {_NAME}|(?m:^{_NAME}\(\w+=.*\)\s*\Z)""",
    like='{"name": "get_order", "arguments": {}}',
    unlike='{"name": "Ana", "role": "admin"}',
)
WRITTEN_RESULT = pattern(
    r"(?m)^(?:Observation: |(?:Tool |Function )?(?:[Rr]esult|[Oo]utput): [{\[]|<"
    r"(?:tool_call|tool_res\w+|function_res\w+)>)",
    like='Tool result: {"ok": true}',
    unlike="The result: it worked",
)
