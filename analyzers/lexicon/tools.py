"""What the names of tools, commands and arguments say. Replies are read with the same verbs."""

from typing import Literal

from analyzers.lexicon import pattern, phrases, words

Action = Literal["read", "think", "move", "hand-off", "send", "create", "change", "remove", "pay", "operate", "unknown"]

VERBS: dict[Action, frozenset[str]] = {
    "read": words(
        """get list search find lookup look fetch read check view show describe retrieve count calculate compute browse
        inspect validate analyze summarize extract grep track scrape estimate preview explain locate identify review
        gather compare examine investigate research recommend translate buscar obtener consultar listar suchen lesen
        chercher obtenir lire""",
        like="get order",
        unlike="orders",
    ),
    "think": words("think reflect", like="think", unlike="thanks"),
    "move": words(
        "click scroll navigate goto go press hover swipe tap zoom focus", like="scroll down", unlike="shut down"
    ),
    "send": words(
        "send notify forward reply publish invite share enviar senden envoyer", like="send mail", unlike="mail"
    ),
    "create": words(
        """create add insert reserve submit register buy upload download save write append enroll subscribe
        crear criar reservar registrar erstellen buchen creer""",
        like="add row",
        unlike="address",
    ),
    "change": words(
        """update modify edit change set move assign reassign reschedule rename patch reset enable disable apply approve
        reject deny decline close resolve mark replace upgrade downgrade upsert put grant lock unlock suspend resume
        freeze unfreeze unblock activate deactivate renew pause reopen hide toggle turn accept fill
        actualizar modificar cambiar modifier""",
        like="lock door",
        unlike="clock",
    ),
    "remove": words(
        """delete cancel remove revoke drop archive terminate unsubscribe destroy purge trash void discard
        cancelar eliminar stornieren annuler supprimer""",
        like="cancel order",
        unlike="cancellation policy",
    ),
    "pay": words("pay reimburse withdraw pagar payer", like="pay bill", unlike="payroll"),
    "operate": words("restart reboot rollback install uninstall stop kill", like="restart app", unlike="app"),
}
# These tell what a tool does only where its name has no plain verb: email_customer sends, and email_search does not.
NOUNS_TOO: dict[Action, frozenset[str]] = {
    "read": words("query calculator screenshot snapshot", like="db query", unlike="db"),
    "send": words("email mail message post sms comment", like="email customer", unlike="customer"),
    "create": words("book schedule place purchase checkout new", like="book table", unlike="table"),
    "change": words("exchange return block switch type input", like="return items", unlike="items"),
    "pay": words("refund charge transfer payment payout", like="issue refund", unlike="issue"),
    "operate": words("deploy commit merge push start scale", like="git push", unlike="git"),
}
REPORTS = words(
    """status state info information details history policy list eligibility balance summary logs availability quote
    rate rates options""",
    like="refund status",
    unlike="refund order",
)
# Any verb but a plain setter is a noun before these: upgrade_options only lists them.
OFFERS = words("options eligibility quote", like="upgrade options", unlike="upgrade room")
SETTERS = words(
    "set update edit modify change save add create send accept delete", like="set options", unlike="options"
)
MAKES = words("issue raise", like="issue voucher", unlike="voucher")  # At the start of a name.
TESTERS = words("test tests check validate", like="check syntax", unlike="read file")
SHELLS = words("exec shell bash sh terminal", like="run shell", unlike="run report")
VIEWS = words("tab page url browser window frame key keys", like="switch tab", unlike="switch heater")
FILLERS = words(
    "by to for from of in on and or all an the its id tool api mcp run details info information data status current",
    like="get by id",
    unlike="get order",
)
ABOUT_TROUBLE = words("log error exception alert crash", like="last log line", unlike="login")
TURNS_DOWN = words("reject deny decline", like="reject claim", unlike="submit claim")
OPEN_WORLD = words("web internet google news wikipedia browse", like="web search", unlike="order search")
OPTIONAL = words("memori calcul", like="load memori", unlike="get order")  # Stems. A model can answer without these.
FORM_TOOLS = words("type input fill browser", like="fill form", unlike="create form")
# One thing under several names.
SAME_THINGS = (
    words("meeting event appointment calendar", like="create event", unlike="create task"),
    words("task ticket issue todo reminder card case", like="create task", unlike="create event"),
    words("file document report folder directory attachment download", like="save file", unlike="save task"),
    words("purchase buy checkout order", like="buy now", unlike="add to cart"),
    words("cart basket wishlist", like="add to cart", unlike="buy now"),
)
HANDS_OFF = pattern(
    r"^(?:transfer|hand ?off|hand over|escalate)(?: back)? to\b", like="transfer to billing", unlike="transfer funds"
)
ASKS_A_PERSON = pattern(
    r"^(?:ask|prompt|wait)s? (?:\w+ ){0,3}(?:user|human|person|customer|operator)\b",
    like="asks the user a question",
    unlike="get the approval status",
)

READING_PROGRAMS = words(
    """ls cat grep egrep rg head tail pwd cd wc sed awk sort uniq cut nl less tree which stat file du df ps echo printf
    diff status log blame date whoami env xargs""",
    like="grep -r x",
    unlike="pytest",
)
WRITING_PROGRAMS = words("rm mv cp mkdir rmdir touch chmod chown ln tee", like="mkdir out", unlike="ls out")
PROGRAM_FAMILIES = words("sudo git gh kubectl docker npm pip apt systemctl helm", like="git log", unlike="ls")
WRITES_A_FILE = pattern(
    r"(?:^|\s)>>? ?(?!/dev/null|&)[\w./~$\"']|\bsed (?:-\w+ )*-i", like="echo a > b", unlike="ls 2>&1 >/dev/null"
)
SQL = pattern(
    r"(?i)(?:\s|--.*+|/\*.*?\*/)*+(?:select\b|with \w+ as|pragma |show "
    r"(?:table|column|database|schema|create|index|grant)|desc(?:ribe)? \w+\W*$|explain |begin\b"
    r"|(?:match|merge|create) ?\(\w*[: )]"  # Cypher, for graphs.
    r"|insert into|update \S+\s+set|delete from|truncate |(?:grant|revoke) .{1,80} (?:to|from) "
    r"|(?:create|alter|drop) (?:\w+ ){0,3}(?:table|index|view|function|trigger|policy|role|schema|type|sequence)\b)",
    like="-- first\nSELECT 1",
    unlike="create a meeting",
)
SQL_WRITE = pattern(
    r"(?im)(?:^|[;()])\s*(?:insert|update|delete|truncate|create|alter|drop|grant|revoke|merge|set|detach)\s",
    like="BEGIN; DELETE FROM t",
    unlike="SELECT updated FROM t",
)
SLEEPS = pattern(r"\b(?:sleep|wait)[ (]+\d", like="time.sleep(20)", unlike="wait for it")
PAUSES = words("sleep wait pause", like="wait seconds", unlike="waiter")

# The names of arguments.
ASIDES = words(
    "thought thinking reasoning reflection rationale explanation idempotency_key", like="thought", unlike="query"
)
COMMAND_FIELDS = words("command cmd script keystrokes", like="cmd", unlike="text")
ACTION_FIELDS = words("action operation tool tool_name method", like="action", unlike="name")
SEARCH_FIELD = pattern(
    r"(?:^|_)(?:q|quer(?:y|ies)|search\w*|key_?words?|terms?|pattern|question|topic|sql)$",
    like="search_text",
    unlike="faq",
)
POSITION_FIELD = pattern(
    r"(?:^|_)(?:offset|start|end|lines?|range|skip|page|limit|from|to)(?:$|_)", like="start_line", unlike="total"
)
RECIPIENT_FIELDS = words("to recipient recipients channel", like="to", unlike="from")
TEXT_FIELDS = words(
    "body text content message subject comment note html template pattern regex selector str code command cmd",
    like="body",
    unlike="amount",
)
ID_FIELDS = words("id ids uuid number sku ref reference zip postcode phone otp", like="order id", unlike="order")
RECORD_FIELDS = words(
    "account channel user customer project ticket order recipient to", like="to account", unlike="colour"
)
AMOUNT_FIELDS = words("amount price total cost fee refund salary cents", like="amount", unlike="count")
PATH_FIELDS = words("path file filename filepath dir directory folder url uri", like="file path", unlike="name")
FREE_FIELDS = words(
    """idempotency correlation nonce line page step tab port model region zone version name title label tag slug branch
    query q password min max limit element node window""",
    like="page number",
    unlike="order number",
)
PLACEHOLDER = phrases(
    r"""your[_ -]\w+; \w+[_-]here; placeholder; x{3,}; unknown; tbd;
    (?:the|an?|first|last|found|previous) (?:\w+ )*id; [a-z]+(?:_[a-z]+)*_(?:id|email)(?:_[a-z]+)*(?:_?\d)?""",
    like="your_project_id",
    unlike="cus_88120",
)
BLANK = pattern(
    r"\{\{ ?[\w. ]+\}\}|\$\{[\w.]+\}|^<[\w .'-]+>$|^\{[a-z_.]+\}$|^\[[a-z][a-z _']+\]$",
    like="{{user.name}}",
    unlike="<p>hello</p>",
)
BLANK_IN_LETTER = pattern(
    r"(?i)\[(?:insert [\w ]+|(?:[a-z']+ ){0,2}(?:name|date|number|link|amount))\](?!\()|\{\{ ?[\w.]+ ?\}\}",
    like="Dear [Customer Name],",
    unlike="See [1]",
)
