"""The digest: which agents looped and what it cost, then the rest of the day in a line each."""

from collections import Counter
from collections.abc import Iterator, Mapping

from analyzers.wording import count, listing
from bot.alerts.digest import Day, Digest, Looper
from bot.slack.blocks import Block, Message, context, header, message, paragraph, section
from bot.slack.messages.evidence import AGENT_LIMIT, ICONS, title
from bot.slack.messages.figures import amounts, percent
from bot.slack.messages.verdict import one_line, report_button
from bot.slack.text import code, literal, when
from bot.store.agents import Tally

LINE_LIMIT = 500

FAMILIES = {"loop": "Loops", "error": "Errors", "hallucination": "Hallucination", "latency": "Latency"}
_CAUSES = {
    "tool": "a tool that fails or finds nothing",
    "plan": "a plan that repeats itself without getting closer",
    "memory": "memory: it redoes finished work",
    "exit": "no exit: it goes on after it is done",
}


def digest_message(digest: Digest) -> Message:
    tallies = digest.active.values()
    runs, alerts = sum(tally.runs for tally in tallies), sum(tally.alerted for tally in tallies)
    volume = f"{count(runs, 'run')} by {count(len(tallies), 'agent')}"
    period = f"{when(digest.since)} to {when(digest.until)}"
    notes = by_count(sum((Counter(tally.notes) for tally in tallies), Counter[str]()))
    remarks = [*_changes(digest), *_blind_spots(digest)]
    if not runs:
        line = "⚠️ Digest: no runs arrived, so nothing was checked."
        advice = f"{period}. If agents did run, `/agentrun status` shows the sources and the last run seen."
        return message(line, section(f"*{line}*"), *map(section, remarks), context(advice))
    if not alerts and not remarks:
        line = f"✅ Digest: a quiet day. {volume}, no loops and no alerts."
        return message(line, section(line + (notes and f" Notes: {notes}.")))
    looping = {agent: tally.looped for agent, tally in digest.active.items() if tally.loops}
    heading = f"📊 Digest: {count(len(looping), 'agent') if looping else 'no agent'} looped"
    if not looping and any(tally.without_content for tally in tallies):
        heading = "📊 Digest: some runs could not be fully checked"
    wasted = amounts(*(sum(getattr(tally, kind) for tally in tallies) for kind in ("tokens", "seconds", "cost")))
    others = dict(list(looping.items())[len(digest.loopers) :])
    return message(
        f"{heading}. {volume}, {alerts:,} with an alert.",
        header(heading),
        context(f"{period}\n{volume} · {alerts:,} with an alert" + (wasted and f" · loops wasted {wasted}")),
        *(_looper(rank, looper) for rank, looper in enumerate(digest.loopers, 1)),
        section(f"*Also looped:* {by_count(others)}") if others else None,
        _chart(digest.week),
        section("\n".join([*_families(digest.active), *([f"📝 *Notes:* {notes}"] if notes else [])])),
        *map(section, remarks),
    )


def by_count(counts: Mapping[str, int]) -> str:
    """The commonest few names, each with its count, as mrkdwn."""
    ranked = Counter(counts).most_common()
    return one_line(listing([f"{literal(name, AGENT_LIMIT)} ({number:,})" for name, number in ranked]), LINE_LIMIT)


def rate_against(part: int, whole: int, part_before: int, whole_before: int) -> str:
    now = percent(part, whole)
    if not whole_before:
        return f"{now}, with no runs the day before"
    before = percent(part_before, whole_before)
    if now == before:
        return f"{now}, as on the day before"
    return f"{now}, {'up' if part / whole > part_before / whole_before else 'down'} from {before} the day before"


def _looper(rank: int, looper: Looper) -> list[Block]:
    tally, before = looper.tally, looper.day_before
    wasted = amounts(tally.tokens, tally.seconds, tally.cost)
    rate = rate_against(tally.looped, tally.runs, before.looped, before.runs)
    tool = f" ({one_line(looper.tool, 60)})" if looper.tool else ""
    lines = [
        f"*{rank}. {one_line(looper.agent, AGENT_LIMIT)}*" + (wasted and f" wasted {wasted}"),
        f"Looped in {tally.looped:,} of {count(tally.runs, 'run')}: {rate}",
        f"Main cause: {_CAUSES.get(looper.cause, 'not known')}{tool}",
    ]
    if not looper.example:
        return [section("\n".join(lines))]
    return [
        section("\n".join(lines), report_button(looper.example, "Example")),
        *([paragraph(f"First fix: {looper.fix}", LINE_LIMIT)] if looper.fix else []),
        context(code(f"/agentrun {looper.example}", 100)),
    ]


def _chart(week: list[Day]) -> Block | None:
    if not week:
        return None
    # A bar of nothing would pass for a good day.
    points = [{"label": day.label if day.runs else f"{day.label} (no runs)", "value": day.loops} for day in week]
    chart = {
        "type": "bar",
        "series": [{"name": "Looping runs", "data": points}],
        "axis_config": {"categories": [point["label"] for point in points]},
    }
    return {"type": "data_visualization", "title": "Loops over the last seven days", "chart": chart}


def _families(active: Mapping[str, Tally]) -> Iterator[str]:
    for family, name in FAMILIES.items():
        # Loops have the top of the digest. What is left of their family is the runs that hit a step limit.
        hit = +Counter({a: t.alerts.get(family, 0) - t.looped * (family == "loop") for a, t in active.items()})
        if hit:
            label = "Step limit, without a loop" if family == "loop" else name
            yield f"{ICONS[family]} *{label}:* {count(hit.total(), 'run')} · {by_count(hit)}"
        elif family != "loop":
            yield f"{ICONS[family]} *{name}:* no alerts"


def _changes(digest: Digest) -> Iterator[str]:
    held = [f"Not seen in {count(one.held_runs, 'run')}: {title(one.agent, one.headline)}" for one in digest.held]
    back = [f"{title(one.agent, one.headline)} ({count(one.runs, 'run')})" for one in digest.regressions]
    for label, entries in ("↩️ *Regressions*", back), ("🛠️ *Fixes that held*", held):
        if entries:
            more = [f"and {len(entries) - 4:,} more"] if len(entries) > 4 else []
            yield "\n".join([label, *(f"• {one_line(entry, 200)}" for entry in entries[:4]), *more])


def _blind_spots(digest: Digest) -> Iterator[str]:
    if digest.silent:
        names = listing([literal(agent, AGENT_LIMIT) for agent in digest.silent])
        yield f"🔇 *Went silent:* {one_line(names, LINE_LIMIT)} ran the day before, and not since"
    if unchecked := {agent: tally.without_content for agent, tally in digest.active.items() if tally.without_content}:
        yield f"❓ *Could not be checked:* runs of {by_count(unchecked)} hold no content. Turn on content capture"
    if digest.set_aside:
        yield f"❓ *Could not be read:* {count(digest.set_aside, 'trace')}, set aside. The log says why"
