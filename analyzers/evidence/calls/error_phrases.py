"""The ways in which plain text says that a call failed, or found nothing. All of it is matched in lower case."""

import re

from analyzers.evidence.text.patterns import any_of, either

REASON_PHRASE = either(
    "bad |unauthori|forbidden|not found|too many|internal|service |gateway|client error|server error",
    "unprocessable|conflict|missing|method not|payment req|gone|locked|precondition|payload too|request time|not impl",
)

_SOURCE = either(  # Who speaks, before the word itself.
    r"tool.?(?:use.|call.|execution.)?|mcp |npm |https? ?|api ",
    r"[\w-]{1,20}: ?(?=error|fatal)",
    r"(?!no |last )(?:\w{1,20} ){1,2}(?=error:)",
)
_ERROR = "(?:error|err|fatal|exception|failed|failure(?! to)|panic|fehler|erreur|errore|erro|错误|エラー|ошибка)"
_AS_A_LABEL = either(  # And not as the subject of a sentence, or the name of a figure.
    r"\s?[:：!>\](\[](?! ?(?:\d\d?(?:\.\d+)?(?:$|[,\n%])|0\b|none\b|null\b|false\b))",
    r"\s[-–—]|\s-?\d{3}|\W*$",
    r" (?:to|in|while|when|during|from|on|at|with|occurred|code)\b",
    r" (?!handling|tracking|logging|reporting|monitoring)\w+ing\b",
)
OPENS_AS_ERROR = any_of(
    rf"\W{{0,3}}{_SOURCE}?{_ERROR}{_AS_A_LABEL}",
    r"\W{0,3}[\w.]{1,80}(?:error|exception)(?:[:(]|$)",
    r"an? (?:\w+ )?(?:error|exception) (?:has )?occurred|there was an error",
    rf"(?:http(?:/[\d.]+)?|status(?: code)?)\W{{1,3}}[45]\d\d\b|[45]\d\d\W{{1,3}}{REASON_PHRASE}",
    r"(?:.*+\n){1,4}fatal: |(?:net::)?err_[a-z_]{4}|e(?:conn\w+|noent|acces|perm|timedout|notfound)\b",
    r"(?:connect|getaddrinfo|read|write) e(?:conn\w+|notfound|timedout|pipe|ai_again)\b|https?connectionpool\(",
    r"(?:client|server) error '[45]\d\d |upstream connect error|<\?xml[^>]*>\s*<error>",
    r"(?:<\w+>\s*<)?status(?:: error\n|>error</status>\s*<)message[:>]",
    # These are errors only if they are all that is said.
    r"(?:bad (?:request|credentials)|(?:network|connection|database|unknown|internal) error|fetch failed|socket hang up"
    r"|(?:gateway|read|request|connection) timeout(?: after [\w ]{1,12})?|authentication required|database is locked"
    r"|timeout of \w+ exceeded)\W*$",
    r"\d+ validation errors? for|\S+ is not a valid |(?:your|the) (?:\w+ ){1,8}syntax error",
    r"(?:command |process )?exit(?:ed with)? (?:code|status):? ?[1-9]",
    r"(?=[^.]*:\s+[ef])[^.]{0,120}\b(?:returned|raised|observation):\s+(?:error|failure):",  # Colon first, for speed.
)

REFUSES = any_of(
    r"^\W?"
    + either(
        "(?:i'm )?sorry|unfortunately|unable|cannot|can't|could ?n[o']t|unauthori[sz]ed|forbidden",
        "invalid|insufficient|unsupported|unrecogni[sz]ed|malformed|too many|not enough",
        r"please (?:provide|specify|log|sign)|usage: \S+ [<\[]|no [\w ]{1,40} provided",
        "you (?:do not|don't|are not|lack) (?:have )?(?:perm|access|auth|allow)",
    ),
    r"\b"
    + either(
        r"not (?:found|a? ?valid\b|provided|authori[sz]ed|authenticated|recogni[sz]ed|configured)",
        "(?:does not|doesn't) exist|no such |must be one of",
        "(?:access|permission|request) (?:is |was )?denied",
        "(?:token|session|key|credentials) (?:has |have |is )?expired",
        "(?:service|server|temporarily) (?:is )?(?:currently )?unavailable|server error|bad gateway|went wrong",
        "rate.limit(?:ed| (?:exceeded|reached|hit))|too many requests|(?:quota|limit|deadline) exceeded",
        r"exceeded your (?:\w+ )?quota|down for maintenance|resource not accessible",
        "timed out|connection (?:refused|reset)|try again later",
        "(?:request|call|command|query|operation|authentication|connection|validation|execution|login|lookup) failed",
    ),
)
# These also occur in what a search finds, such as a line of a policy.
MAY_REFUSE = any_of(
    r"^(?:unknown \w|missing|incorrect|you (?:must|need))",
    "not (?:allowed|permitted|supported)|unreachable|failed to|currently unavailable|no longer (?:available|valid)",
    "(?:is|are) (?:required|invalid|missing)(?:$|[.,:;])",
    "(?:could not|cannot|couldn't) be|(?:was|card|payment) (?:declined|rejected)",
    "must be (?:an? |in |positive|greater|less|between|before|after|provided|set|specified)",
)
SUCCEEDS = any_of(
    r"^(?:saved|created|updated|deleted|removed|sent|completed)[.;!]|\. this (?:action )?cannot be undone",
    r"(?<!un)success|\bpassed\b|^ok\b|^done\b",
    r"\b(?:no|0|without) (?:errors?|failures?)|[^\Wsu]s: (?:0|none)$",
)

# A record on one line, whose title may say anything. An error page has a title too, but no id.
TITLED_RECORD = any_of(r"(?=.*(?:\b|_)id[>=:]).*\b(?:title|subject|summary)[>=:]")
LOG_LINE = any_of(
    r"^\W?(?:(?:error|fatal)\W{1,3})?"
    + either(r"\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|[a-z]{3} +\d+ \d\d:", r"(?:info|debug|warn)\b"),
    flags=re.MULTILINE,
)

FOUND_NOTHING = any_of(
    r"(?:sorry\W+|(?:\w++ ){0,3}(?:found|returned|yielded|are|were) )?\W?"
    + either(
        r"(?:no|0|zero) (?:[\w'-]+ ){0,4}?"
        r"(?:found|results?|match\w*|hits|rows|records|data|items|entries|available|returned)\b",
        r"no (?:relevant|matching|related) |nothing\b(?! to )|(?:empty|none|null)\W*$",
    ),
    r"(?:.{0,60} )?(?:did|could) ?n[o']t (?:match|return|find) any",
    r"[^.\n]{0,80} returned (?:no|0) (?:results|matches)\W*$|\W{1,3}no (?:results|matches)\b|empty dataframe",
    r"(?:found|there are) (?:no|0) \w+s(?:\W*$| for )|<\w+s ?(?:/>|>\s*</\w+>)$",
)
