"""The replies that are no report: help, lists of runs, and why there is nothing to show."""

from collections.abc import Sequence

from analyzers.wording import count, listing
from bot.slack.blocks import Block, SlackMessage, actions, context, message, paragraph, section, small_print
from bot.slack.messages.verdict import one_line, report_button, run_row
from bot.slack.text import clip, code, literal
from bot.store.reviews import Trace
from bot.store.runs import RunRecord

LISTED_RUNS = 8
PERSONS_RUNS = 20
# How much of a long message is shown ahead of the first word that was searched for.
LEAD_IN = 60

SUBCOMMANDS = {
    "incidents": ("[AGENT]", "what is open, the most severe first"),
    "user": ("ID", "a user's latest runs"),
    "session": ("ID", "the runs of a conversation"),
    "search": ("WORDS", "find runs by what the user said"),
    "agent": ("NAME", "an agent's health, releases and recent bad runs"),
    "digest": ("[7d] [AGENT]", "the last 24 hours, or another period"),
    "checks": ("", "how often each check's alerts were marked wrong"),
    "mutes": ("", "what is snoozed or marked as expected"),
    "status": ("", "open incidents, sources, backlog and the last run seen"),
    "help": ("", "this list"),
}


def plain_message(text: str) -> SlackMessage:
    return message(text, paragraph(text))


def help_message() -> SlackMessage:
    lines = [f"`{f'/agentrun {name} {what}'.strip()}`: {does}" for name, (what, does) in SUBCOMMANDS.items()]
    return message(
        "How to use /agentrun",
        section(
            "`/agentrun TRACE-ID`: a run's diagnosis and how to fix it. The first few characters of the id will do, "
            "as will your own request id, or a link from Langfuse, LangSmith or Phoenix."
        ),
        section("\n".join(lines)),
        context(
            "Only you see the replies. A run's content is shown to members of the channel that its agent alerts to."
        ),
    )


def usage_message(subcommand: str, problem: str) -> SlackMessage:
    what, does = SUBCOMMANDS[subcommand]
    return message(problem, paragraph(problem, 300), context(f"`{f'/agentrun {subcommand} {what}'.strip()}`: {does}"))


def unknown_message(typed: str, *, meant: str | None, summary_days: float, failing: Sequence[str]) -> SlackMessage:
    reasons = [
        f"• Did you mean `/agentrun {meant}`?" if meant else "",
        "• Check the id. Its first few characters, a request id or a link to the trace will do too.",
        "• A new run may not have arrived yet: exporters send in batches. See `/agentrun status`.",
        f"• Runs are deleted after {summary_days:g} days.",
        f"• {one_line(listing(failing), 200)} may have it, but cannot be reached just now." if failing else "",
        "• To find a run by what the user said, use `/agentrun search WORDS`.",
        "• `/agentrun help` lists the commands.",
    ]
    return message(
        "No run was found.",
        section(f"*No run was found* for {code(typed, 120)}."),
        section("\n".join(filter(None, reasons))),
    )


def undiagnosed_message(trace: Trace) -> SlackMessage:
    retry = actions(report_button(trace.shown_id, "Try again"))
    if trace.set_aside:
        text = f"That trace is stored, but was set aside, since {trace.set_aside}. Nothing in it has been checked."
        return plain_message(text)
    if trace.changed:
        text = "That run has arrived, but is not diagnosed yet. Try again in a few seconds."
    else:
        text = "That trace has arrived, but no model call or tool call is in it so far, so there is nothing to check."
    return message(text, paragraph(text), retry)


def ambiguous_message(typed: str, found: Sequence[RunRecord | Trace]) -> SlackMessage:
    """Shows no content. Give it one run more than it lists, if there are more."""
    more = len(found) > LISTED_RUNS
    number = f"More than {LISTED_RUNS} runs" if more else count(len(found), "run")
    return message(
        f"{number} match.",
        section(f"*{number} match* {code(typed, 120)}. Choose one, or give more of its trace id."),
        *map(_candidate, found[:LISTED_RUNS]),
    )


def search_message(words: str, found: Sequence[tuple[RunRecord, str]], limitation: str) -> SlackMessage:
    """Give it one run more than it lists, if there are more. `limitation` says what was not searched."""
    if not found:
        nothing = "No run was found in which the user said all of those words."
        return message(nothing, paragraph(nothing), small_print(limitation))
    more = len(found) > LISTED_RUNS
    heading = f"The newest {LISTED_RUNS} runs" if more else count(len(found), "run")
    return message(
        f"{heading} found.",
        section(f"*{heading}* in which the user said {code(words, 120)}"),
        *([run_row(run, show_content=True), paragraph(_around(words, said))] for run, said in found[:LISTED_RUNS]),
        small_print("There are more. Add a word to narrow the search.") if more else None,
        small_print(limitation),
    )


def persons_message(what: str, typed: str, found: Sequence[RunRecord], limitation: str) -> SlackMessage:
    """The runs of a user or a session, the newest first. Give it one run more than it lists, if there are more."""
    if not found:
        nothing = f"No run was found of that {what}."
        return message(nothing, paragraph(nothing), small_print(limitation))
    shown = found[:PERSONS_RUNS]
    heading = f"The newest {PERSONS_RUNS} runs" if found[PERSONS_RUNS:] else count(len(found), "run")
    return message(
        f"{heading} found.",
        section(f"*{heading}* of {what} {code(typed, 120)}"),
        *(run_row(run, show_content=True) for run in (shown[::-1] if what == "session" else shown)),
        small_print(limitation),
    )


def _candidate(found: RunRecord | Trace) -> Block:
    if isinstance(found, RunRecord):
        return run_row(found, show_content=False)
    return section(f"⏳ *Not diagnosed*\n{code(found.shown_id, 70)}", report_button(found.shown_id))


def _around(words: str, said: str) -> str:
    masked = literal(" ".join(said.split()))  # Before it is cut, since half an address is no longer recognised.
    places = [place for word in words.lower().split() if (place := masked.lower().find(word)) >= 0]
    start = max(min(places, default=0) - LEAD_IN, 0)
    start = masked.rfind(" ", max(start - LEAD_IN, 0), start) + 1 or start  # At a word, where words are set apart.
    return f"“{'…' if start else ''}{clip(masked[start:], 200)}”"
