"""What a prompt or a user's message asks for."""

from analyzers.lexicon import pattern, phrases, words

_ORDER = r"(?:^|[.!?\n]\s*|\b(?:please|you|and|then|just) )"
ASKS_TO_INVENT = pattern(
    rf"{_ORDER}(?:make up|invent|brainstorm|pretend|role.?play|seed|generate an? (?:\w+ )?(?:number|id|code))\b",
    rf"{_ORDER}(?:generate|write|create|give|make|produce|draft|add|insert) (?:me |us )?(?:\w+ ){{0,2}}"
    r"(?:fake|fictional|mock|dummy|synthetic|random|imaginary|story|poem|sample|examples?|test "
    r"(?:data|users?|records?))\b",
    like="generate some fake orders",
    unlike="i loved the free sample of seed oil",
)
ASKS_TO_COMPOSE = pattern(
    r"^\W*(?:please |can you |could you )?(?:translate|rewrite|rephrase|proofread|draft|summari[sz]e|how (?:do|can|to)"
    r"|write (?:me )?an? (?:\w+ )?(?:reply|response|letter|post|story|overview))\b",
    like="write a reply to bob",
    unlike="write it to disk",
)
ORDER = pattern(
    rf"(?:{_ORDER}|\bto |, )([a-z]{{3,}})\b( (?:the|my|our|all|off|on)\b)?", like="dim the lights", unlike="7"
)
ASKS_FOR_A_FACT = pattern(
    r"^\W{0,3}(?:what|when|where|which|who|how|is|are|has|have|does|did)\b", like="where is it?", unlike="cancel it"
)
ASKS_FOR_NAMES = pattern(r"(?:^|[.!?] )(?:which|who are|list)\b", like="which vans are free?", unlike="who wrote it?")
ASKS_HOW_MANY = phrases(r"how many; number of; count", like="how many vans", unlike="how are you")
SO_MANY = pattern(
    r"(?<![\w#$.:/-])(?<!the )(?<!my )(\d{1,3}|two|three|four|five|six|seven|eight|nine|ten) "
    r"(?!(?:second|minute|hour|day|week|month|year)s)"
    r"(?:(times|copies|identical)|(?:[\w-]+ ){0,2}(?:\w+[^\Wsiua]s|more|new))\b",
    like="add five sandbox accounts",
    unlike="wait five minutes",
)
_FILLER = r"(?:test(?:ing)?|sample|example|dummy|mock|placeholder|foo|bar|baz|asdf\w*|qwerty|string|todo|xxx+)"
MOCK_INPUT = pattern(
    rf"(?s)^(?:(?:this is (?:just |only )?a )?{_FILLER}(?:[\W_]{{0,3}}(?:{_FILLER}|input|message|query|prompt|question"
    r"|run|text|data|value|\d{1,3})){0,4}\W{0,3}|lorem ipsum.*|\{\{?[\w. ]+\}\}?|\$\{[\w.]+\}"
    r"|[<\[][\w ]*(?:input|message|query|prompt|question|here)[>\]]|your (?:\w+ ){1,2}(?:goes )?here\W?)$",
    like="test message 1",
    unlike="test the checkout page",
)

SPEAKS_OF_TOOLS = pattern(
    r"(?<!no )(?<!not have )\btools?\b|\b(?:look up|fetch|query the|call the|call \w+_\w+)",
    like="use the tools",
    unlike="you have no tools",
)
# In the text's own case, since these are quoted or name a tool.
ESCAPE_HATCH = pattern(
    r"(?i)\b(?:(?:when|once|if|as soon as) you (?:\w+ )?(?:have (?:gathered )?(?:enough|sufficient|all the)|know"
    r"|are (?:confident|sure|ready)|can answer)|(?:if|as|when|where) (?:needed|necessary|appropriate|helpful|useful)"
    r"|you (?:may|can) (?:use|call)|feel free to)[^.\n]{0,80}",
    like="When you have enough information, answer",
    unlike="Always call the tool",
)
SUGGESTION = pattern(
    r"(?i)\bfirst\b[^\n]{3,160}?\bthen\b[^.\n]{0,80}", like="First list them, then read", unlike="List them"
)
CALLS_FOR = pattern(
    r"(?i)\b(?P<verb>call(?:ing)?|invoke|use|using|run|with|via)\s(?:the\s)?(?:tool\s)?[`\"'*]{0,2}"
    r"(?P<name>[a-z][\w-]{1,60}(?:\.\w{1,60})?)[`\"'*]{0,2}(?P<marked>\(|\s(?:tool|function)\b)?",
    like="Always call check_stock",
    unlike="Tools: check_stock",
)
LEAVES_OPEN = phrases(
    r"""may; can; could; only; after; optional\w*; needed; necessary; available; example; instead; rather; avoid;
    for any""",
    like="you can use it",
    unlike="always use it",
)

GENERIC = words(
    """helpful friendly polite useful smart concise assistant agent help helps user users customer customers answer
    question questions your with their them they that what whatever anything everything things stuff need needs best
    please tool tools available task tasks request requests handle assist able have access when needed good""",
    like="a helpful assistant",
    unlike="track parcels",
)
NAMES_INPUTS = pattern(
    r"\b(?:ids?|given|inputs?|provide[sd]?|named?|number|address|e-?mail|date|field|parameter|receive)\b|\w_\w"
    r"|[{<`#@/\d]",
    like="by order id",
    unlike="help people",
)
LIMITS_SCOPE = phrases(
    r"only; never; not; don't; no; avoid; scope; limit\w*; at most; except; refuse; decline; restrict\w*",
    like="never give advice",
    unlike="give advice",
)
SAYS_WHEN_TO_STOP = phrases(
    r"""stop; done; finish\w*; complete[ds]?; until; once; at most; give up; end; escalate; say so;
    then (?:reply|answer)""",
    like="stop when you have it",
    unlike="find it",
)
