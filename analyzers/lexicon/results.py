"""How a result says that its call failed, found nothing, is pending or is done."""

from analyzers.lexicon import one_of, pattern, phrases, words

REASON_PHRASE = one_of(
    """bad; unauthori; forbidden; not found; too many; internal; service; gateway; client error; server error;
    unprocessable; conflict; missing; method not; payment req; gone; locked; payload too; request time; too large"""
)
_SPEAKER = (
    r"(?:tool.?(?:use.|call.|execution.)?|mcp |npm |https? ?|api |[\w-]{1,20}: ?"
    r"|(?!no |last )(?:\w{1,20} ){1,2}(?=error:))"
)
_ERROR = "(?:error|err|fatal|exception|failed|failure(?! to)|panic|fehler|erreur|errore|erro|错误|エラー|ошибка)"
# And not as the subject of a sentence, or the name of a figure.
_AS_A_LABEL = (
    r"(?:\s?[:：!>\](\[](?! ?(?:\d\d?(?:\.\d+)?(?:$|[,\n%])|0\b|none\b|null\b|false\b))|\s[-–—]|\s-?\d{3}|\W*$"
    r"| (?:to|in|while|when|during|from|on|at|with|occurred|code)\b| (?!handling|tracking|logging|reporting)\w+ing\b)"
)
OPENS_AS_ERROR = pattern(
    rf"^\W{{0,3}}(?:{_SPEAKER}?{_ERROR}{_AS_A_LABEL}|[\w.]{{1,80}}(?:error|exception)(?:[:(]|$)"
    r"|an? (?:\w+ )?(?:error|exception) (?:has )?occurred|there was an error|traceback \(most"
    rf"|(?:http(?:/[\d.]+)?|status(?: code)?|(?:client|server) error)\W{{1,3}}[45]\d\d\b"
    rf"|[45]\d\d\W{{1,3}}(?:{REASON_PHRASE}|invalid_arg|resource_exh|permission_den|unavailable)"
    r"|(?:net::)?err_[a-z_]{4}|(?:\w+ )?e(?:conn\w+|noent|acces|perm|timedout|notfound)\b|https?connectionpool\("
    r"|xml[^>]*>\s*<error>|status: error\nmessage|\d+ validation errors? for|\S+ is not a valid "
    r"|(?:your|the) (?:\w+ ){1,8}syntax error|(?:command |process )?exit(?:ed with)? (?:code|status):? ?[1-9]"
    r"|(?:bad credentials|(?:network|connection|database|unknown|internal) error|fetch failed|timeout|denied"
    r"|(?:gateway|read|request|connection) timeout[\w ]{0,18}|database is locked|timeout of \w+ exceeded)\W*$)",
    like="error: no such board",
    unlike="error handling in go",
)
RELAYS_AN_ERROR = pattern(
    r"(?:returned|raised|observation):\s+(?:error|failure):|\n ?(?:fatal|failure): ",
    like="command lookup returned: error: boom",
    unlike="it returned 3 errors",
)
REFUSES = pattern(
    r"^\W?"
    + one_of(
        r"""(?:i'm )?sorry; unfortunately; unable; cannot; can't; could ?n[o']t; unauthori[sz]ed; forbidden; invalid;
        insufficient; unsupported; unrecogni[sz]ed; malformed; too many; not enough;
        please (?:provide|specify|log|sign); usage: \S+ [<\[]; no [\w ]{1,40} provided;
        you (?:do not|don't|are not|lack) (?:have )?(?:perm|access|auth|allow)"""
    ),
    r"\b"
    + one_of(
        r"""not (?:found|a? ?valid\b|provided|authori[sz]ed|authenticated|recogni[sz]ed|configured);
        (?:does not|doesn't) exist; no such\b; must be one of; (?:access|permission|request) (?:is |was )?denied;
        (?:token|session|key|credentials) (?:has |have |is )?expired; server error; bad gateway; went wrong;
        (?:service|server|temporarily) (?:is )?(?:currently )?unavailable; too many requests; down for maintenance;
        rate.limit(?:ed| exceeded| reached); (?:quota|limit|deadline) exceeded; exceeded your (?:\w+ )?quota; timed out;
        connection (?:refused|reset); try again later; no encontrad[oa]; nicht gefunden; introuvable;
        (?:request|call|command|query|operation|authentication|connection|validation|execution|login|lookup) failed"""
    ),
    like="patient not found",
    unlike="patient found",
)
# These also occur in what a search finds, such as a line of a policy.
MAY_REFUSE = pattern(
    r"^(?:unknown \w|missing|incorrect|you (?:must|need))|not (?:allowed|permitted|supported)|unreachable|failed to",
    r"currently unavailable|no longer (?:available|valid)|(?:is|are) (?:required|invalid|missing|incorrect)"
    r"(?:$|[.,:;])",
    r"(?:could not|cannot|couldn't) be|must be (?:an? |in |positive|greater|less|between|before|after|provided|set)",
    r"(?:was|card|payment) (?:declined|rejected)",
    like="the date must be in the future",
    unlike="photo id is required for pickup",
)
SUCCEEDS = pattern(
    r"^(?:saved|created|updated|deleted|removed|sent|completed|ok|done|warning)\b|\. this (?:action )?cannot be undone",
    r"(?<!un)success|\bpassed\b|\b(?:no|0|without) (?:errors?|failures?)|[^\Wsu]s: (?:0|none)$",
    like="saved. it cannot be edited",
    unlike="unsuccessful",
)
# An error page has a title too, but no id.
TITLED_RECORD = pattern(
    r"^(?=.*(?:\b|_)id[>=:]).*\b(?:title|subject|summary)[>=:]",
    like="id: 7, summary: checkout timed out",
    unlike="title: 404 not found",
)
LOG_LINE = pattern(
    r"(?m)^\W?(?:(?:error|fatal)\W{1,3})?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|[a-z]{3} +\d+ \d\d:|(?:info|debug|warn)\b)",
    like="[error] 2026-01-03 10:00:01 refused",
    unlike="error: refused",
)
NAMES_A_LOG = pattern(r"\.log\b|\blogs\b|/log/|journalctl", like="tail app.log", unlike="login.py")
FOUND_NOTHING = pattern(
    r"^(?:(?:sorry\W+|(?:\w++ ){0,3}(?:found|returned|yielded|are|were) )?\W{0,3}"
    r"(?:(?:no|0|zero) (?:[\w'-]+ ){0,4}?(?:found|results?|match\w*|hits|rows|records|data|items|entries|available)\b"
    r"|no (?:relevant|matching|related) |nothing\b(?! to )|(?:empty|none|null)\W*$|empty dataframe)"
    r"|(?:.{0,60} )?(?:(?:did|could) ?n[o']t (?:match|return|find) any|returned (?:no|0) (?:results|matches)\W*$)"
    r"|(?:found|there are) (?:no|0) \w+s(?:\W*$| for )|<\w+s ?(?:/>|>\s*</\w+>)$)",
    like="no tickets found",
    unlike="found 10 tickets",
)

# The keys of an object, in lower case and without underscores.
_ERROR_TEXT_KEYS = ("errormessage", "errormessages", "errormsg", "errmsg")
ERROR_KEYS = ("error", "errors", *_ERROR_TEXT_KEYS, "err", "exception", "fault", "errorcode")
MESSAGE_KEYS = ("message", "msg", "errordescription", "detail", "details", "reason", "description", "title", "text")
STATUS_KEYS = ("status", "statuscode", "httpstatus", "code", "errorcode")
OUTPUT_KEYS = ("stderr", "diagnostics", "body", "content", "output", "result", "response", "stdout", "data")
EXIT_KEYS = ("exitcode", "returncode", "exitstatus")
STATE_KEYS = ("status", "state", "result", "outcome", "conclusion", "decision", "code")
FORMER = ("prev", "old", "last", "from", "was")
# An object with other keys than all these is a record, which may describe a failure without being one.
ENVELOPE_KEYS = words(
    """ok success iserror type errortype requestid traceid timestamp retryafter retryable hint headers url path instance
    documentationurl statustext meta tool field param""",
    like="requestid",
    unlike="customer",
).union(ERROR_KEYS, MESSAGE_KEYS, STATUS_KEYS, OUTPUT_KEYS, EXIT_KEYS)
MAY_HAVE_FAILED = pattern(
    r"""err|fail|fault|exception|false|code["']|status["']: ?(?:["']?[45]|["'](?:de|re|un|forb|time|not))""",
    r"""^\W+(?:message|msg|detail|results?|output|response|body|content|reason|text)["']""",
    like='{"ok": false}',
    unlike='{"status": "shipped"}',
)
NO_ERROR = phrases(r"none; null; nil; ok; 0; false; success; no errors?; n/a", like="no error", unlike="boom")
BAD_STATE = phrases(
    r"""error; errored; fail(?:ed|ure)?; denied; declined; rejected; refused; bounced; blocked; unauthorized; forbidden;
    time(?:d_)?out; not_found; undeliver\w+; insufficient\w*; not_(?:sent|done|allowed|eligible|permitted); conflict""",
    like="declined",
    unlike="paid",
)

OPENS_AS_REFUSAL = pattern(
    r"^\W{0,3}(?:[\w#-]+ ){0,3}?(?:was |has been )?(rejected|declined|denied|refused|failed|bounced|not \w+"
    r"(?:ed|nt|id))"
    r"(?:[.:,;]| [-–—(]| because| due| by|$)",
    like="request rejected: outside opening hours",
    unlike="3 failed jobs were queued again",
)
_WAITING = one_of(
    """pending; queued; in.queue; waiting; awaiting; running; working; in.?progress; processing; executing; starting;
    building; deploying; provisioning; creating; initiali[sz]ing; preparing; loading; rendering; indexing; syncing"""
)
_NOT_YET = r"not.(?:yet|ready)|not (?:\w+ ){1,2}yet|still (?:\w+ing|in progress)"
TOO_EARLY = pattern(_NOT_YET, like="the report is not ready", unlike="the report is ready")
PENDING_STATE = pattern(
    rf"(?:status|state|phase)\W{{1,6}}(?:{_WAITING}|(?:in|under).review|submitted|requested|202\b|started\W*$)",
    rf"(?:done|ready|completed?|finished)\W{{1,4}}false|{_NOT_YET}|no \w+ yet|check (?:back|again)|please wait",
    like='{"status": "queued"}',
    unlike='{"status": "done"}',
)
PENDING_WORD = pattern(
    rf"(?<![a-z]){_WAITING}\b(?!\W{{1,3}}(?:0|false)| (?!on |in |for |at |since )[a-z`])|^"
    rf"(?:a?waiting|pending|waited)\b",
    like="the export is running",
    unlike="running shoes",
)
AWAITS_APPROVAL = pattern(
    r"(?:requires?|needs?|pending|awaiting|awaits|(?:held|sent|queued|waiting|submitted).for)[ _](?:\w+[ _]){0,2}"
    r"(?:approv(?:al|er)|review|confirmation|verification|authori[sz]ation|sign.?off|signature|consent|action)",
    r"(?:approval|verification|confirmation)[ _](?:is )?(?:required|needed|pending)(?!\W{1,3}false)|\bon.hold\b",
    like='{"status": "requires_approval"}',
    unlike='{"approval_required": false}',
)
OPEN_STATE = pattern(
    r"(?:status|state|phase|stage)\W{1,6}+"
    r"(?!ok|succe|done|complete|finished|fail|error|closed|cancel|sent|deliver)[a-z]",
    like='"stage": "extract"',
    unlike='"stage": "done"',
)
RECEIPT = pattern(
    r"^\W*(?:okay|done|true)\W*$|^\W?ok\b|(?:status|result)\W{1,4}(?:ok|done)\W*$|\b(?:ok|success)\W{1,4}true",
    r"\bsuccess(?:ful|fully)?\b(?!\W{1,4}(?:false|rate))|\bpid\W{1,3}\d|^\[\d+\] \d+",
    r"\b"
    + one_of(
        """created; added; inserted; placed; issued; booked; reserved; charged; refunded; updated; edited; applied;
        moved; renamed; deleted; removed; cancell?ed; affected; saved; written; wrote; uploaded; stored; committed;
        pushed; sent; posted; published; succeeded; restarted; launched"""
    )
    + r"\b(?!\W{2,4}(?:\d{4}-|false|null)| (?:on|by)\b)",
    like="ticket updated",
    unlike='{"updated": "2026-01-02"}',
)
SILENT = pattern(
    r"""^(?:|\{\}|null|none|exit.?code\W{1,3}0)$|\b(?:no|any|without) output|(?:stdout|output)["']: ?(?:""|'')""",
    like="the command gave no output",
    unlike="hello",
)
FAILED_STATE = pattern(
    r"(?:status|state|phase|result|conclusion|outcome)\W{1,4}(?:fail|error|crash|reject|abort)",
    like="outcome: failed",
    unlike="failed: 0",
)
# Each report of a failure holds one of these, which spares most results the search.
FAILURE_HINTS = ("fail", "error", "exception", "traceback", "not ok", "false", "crash", "reject", "abort")
# In the text's own case: "FAIL" is a verdict, and "fail" may be anything.
REPORTS_FAILURE = pattern(
    r"\b[1-9]\d* (?:\w+ ){0,2}(?:fail(?:ed|ing|ures?)|errors?)\b|\bFAIL(?:ED|URES?)?\b(?!\W{1,3}0)"
    r"|Traceback \(|\bnot ok\b",
    r"(?:Error|Exception|error)(?:: \S| \w+\d:)",
    r"(?i:(?<!\d )\b(?:fail(?:ed|ures|ing)|errors)[^\w,]{1,4}[1-9]|\bfail(?:ed|ures|ing)\W{1,3}\[\s*[^\]\s]|"
    r"(?:passed|healthy)\W{1,4}false|: \"fail(?:ed)?\""
    r"|(?<!no )(?<!\b0 )\b(?:tests?|build|compilation|checks?)\W{1,4}(?:still |is |are )?fail"
    rf"|{FAILED_STATE.pattern})",
    like="2 failed, 22 passed",
    unlike="0 failed, 24 passed",
)
SOME_FAILED = pattern(
    r"\b[1-9]\d* (?:\w+ )?(?:failed|rejected)|\b(?:failed|rejected)(?:_?count)?[^\w,]{1,4}(?:[1-9]\d*\b|\[\s*[^\]\s])",
    like='{"sent": 2, "failed": 3}',
    unlike='{"sent": 5, "failed": []}',
)
REPORTS_SUCCESS = phrases(
    r"pass(?:ed|ing)?; ok; success\w*; succeeded; clean; healthy; valid", like="12 passed", unlike="expected 4"
)
RELATIVE_MOVE = pattern(
    r"scroll|\bpress|arrow|\b(?:next|down|left|right|forward|tab|more|plus|increment|step)\b|^(?:page )?up$",
    like="arrowdown",
    unlike="follow up",
)
# What differs between two results without being news. All else is judged by how much of it there is.
CLOCKWORK = pattern(
    r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.,]*z?|\b\d\d?:\d\d(?::\d\d[\d.]*)?|\b[\d.]+ ?(?:ms|s|secs?|seconds)\b"
    r"|\b1\d{9,12}\b",
    r"\b0x[0-9a-f]+|(?<=\.\w\w):\d+|(?:pid|request.?id|trace.?id|attempt|retry.?after|elapsed|took|duration|timestamp"
    r"|\bline|\bstep|/tmp)\w{0,8}\W{1,4}[\w.-]{0,40}\d[\w.-]*",
    like="1 failed in 0.41s",
    unlike="1 failed",
)
COUNT = pattern(
    r"\b\d+ (?:[a-z]+s|remaining|left|more|of \d+)\b|\d%",
    r"(?:remaining|left|count|quantity|qty|page|offset|position|cursor|total|balance|value|\bnow)\w*\W{1,4}[\d.]+",
    like="the cart has 3 items",
    unlike="created ticket 98",
)
