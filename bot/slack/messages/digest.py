"""The digest: what is open, which agents looped and what it cost, then the rest of the day in a line each."""

from collections import Counter
from collections.abc import Iterator, Mapping

from analyzers.wording import count, listing
from bot.alerts.digest import Day, Digest, Looper, ModelUse
from bot.alerts.rates import MODEL_FALSE_SHARE
from bot.config import DAY
from bot.slack.blocks import Block, SlackMessage, context, header, message, paragraph, section
from bot.slack.messages.evidence import AGENT_LIMIT, ICONS, title
from bot.slack.messages.figures import amounts, by_count, dollars, percent
from bot.slack.messages.incidents import incident_list
from bot.slack.messages.verdict import one_line, report_button
from bot.slack.text import code, literal, when
from bot.store.agents import Tally

LINE_LIMIT = 500
SAMPLED_AGENTS = 5

FAMILIES = {"loop": "Loops", "error": "Errors", "hallucination": "Hallucination", "latency": "Latency"}
_CAUSES = {
    "tool": "a tool that fails or finds nothing",
    "plan": "a plan that repeats itself without getting closer",
    "memory": "memory: it redoes finished work",
    "exit": "no exit: it goes on after it is done",
}


def digest_message(digest: Digest) -> SlackMessage:
    tallies = digest.active.values()
    runs, alerts = sum(tally.runs for tally in tallies), sum(tally.alerted for tally in tallies)
    volume = f"{count(runs, 'run')} by {count(len(tallies), 'agent')}"
    period = f"{when(digest.since)} to {when(digest.until)}"
    is_a_day = abs(digest.until - digest.since - DAY) <= 3600  # Give or take a change of the clocks.
    notes = by_count(sum((Counter(tally.notes) for tally in tallies), Counter[str]()))
    spend = _spend(digest.active)
    still_open = incident_list(digest.open_incidents, digest.open_count)
    remarks = [*_changes(digest), *_blind_spots(digest)]
    if not runs:
        line = "⚠️ Digest: no runs arrived, so nothing was checked."
        advice = f"{period}. If agents did run, `/agentrun status` shows the sources and the last run seen."
        return message(line, section(f"*{line}*"), still_open, *map(section, remarks), context(advice))
    if not (alerts or still_open or remarks):
        line = f"✅ Digest: a quiet {'day' if is_a_day else 'period'}. {volume}, no loops and no alerts."
        quiet = section(line + (notes and f" Notes: {notes}.") + (spend and f" Spent {spend}."))
        return message(line, quiet, _model(digest.model))
    looping = {agent: tally.looped for agent, tally in digest.active.items() if tally.loops}
    news = [
        count(digest.open_count, "open incident") if digest.open_count else "",
        f"{count(len(looping), 'agent')} looped" if looping else "",
    ]
    if not any(news) and any(tally.without_content for tally in tallies):
        news = ["some runs could not be fully checked"]
    heading = f"📊 Digest: {', '.join(filter(None, news)) or 'no incident is open'}"
    wasted = amounts(*(sum(getattr(tally, kind) for tally in tallies) for kind in ("tokens", "seconds", "cost")))
    others = dict(list(looping.items())[len(digest.loopers) :])
    lines = [*_families(digest), notes and f"📝 *Notes:* {notes}", spend and f"💵 *Spent:* {spend}"]
    return message(
        f"{heading}. {volume}, {alerts:,} with an alert.",
        header(heading),
        context(f"{period}\n{volume} · {alerts:,} with an alert" + (wasted and f" · loops wasted {wasted}")),
        still_open,
        *(_looper(rank, looper, "day" if is_a_day else "period") for rank, looper in enumerate(digest.loopers, 1)),
        section(f"*Also looped:* {by_count(others)}") if others else None,
        _chart(digest.week),
        *(section(line) for line in lines if line),
        _model(digest.model),
        *map(section, remarks),
    )


def rate_against(part: int, whole: int, part_before: int, whole_before: int, period: str = "day") -> str:
    now = percent(part, whole)
    if not whole_before:
        return f"{now}, with no runs the {period} before"
    before = percent(part_before, whole_before)
    if now == before:
        return f"{now}, as in the {period} before"
    return f"{now}, {'up' if part / whole > part_before / whole_before else 'down'} from {before} the {period} before"


def sample_rates(use: ModelUse) -> list[str]:
    """The worst agents first."""
    ranked = sorted(use.samples.items(), key=lambda item: (-item[1][0] / item[1][1], -item[1][1]))
    lines = [
        f"• {one_line(agent, AGENT_LIMIT)}: {bad:,} of {runs:,} sampled answers unsupported ({percent(bad, runs)})"
        for agent, (bad, runs) in ranked[:SAMPLED_AGENTS]
    ]
    if any(bad for bad, _ in use.samples.values()):
        lines.append(f"A large model says so of about {MODEL_FALSE_SHARE:.0%} of good answers too.")
    return lines


def _model(use: ModelUse | None) -> Block | None:
    if not use:
        return None
    spend = f"🔎 *The model* was asked about {count(use.requests, 'run')}, for {count(use.tokens, 'token')}"
    return section("\n".join([spend, *sample_rates(use)]))


def _spend(active: Mapping[str, Tally]) -> str:
    spent = {agent: tally.spent for agent, tally in active.items() if tally.spent}
    if sum(spent.values()) < 0.005:
        return ""
    most = [
        f"{literal(agent, AGENT_LIMIT)} ({dollars(spent[agent])})"
        for agent in sorted(spent, key=spent.__getitem__, reverse=True)
    ]
    return dollars(sum(spent.values())) + (f", by {one_line(listing(most, 4), LINE_LIMIT)}" if len(active) > 1 else "")


def _looper(rank: int, looper: Looper, period: str) -> list[Block]:
    tally, before = looper.tally, looper.day_before
    wasted = amounts(tally.tokens, tally.seconds, tally.cost)
    rate = rate_against(tally.looped, tally.runs, before.looped, before.runs, period)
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


def _families(digest: Digest) -> Iterator[str]:
    """Loops have their own place, above."""
    for family, name in FAMILIES.items():
        if hit := +Counter({agent: tally.besides_loops(family) for agent, tally in digest.active.items()}):
            label = "Step limit, without a loop" if family == "loop" else name
            line = f"{ICONS[family]} *{label}:* {count(hit.total(), 'run')} · {by_count(hit)}"
            if example := digest.examples.get(family):
                what = one_line(title(example.agent, example.headline), 130)
                line += f"\nSuch as: {what} · {code(f'/agentrun {example.run}', 80)}"
            yield line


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
        yield f"🔇 *Went silent:* {one_line(names, LINE_LIMIT)} ran before, and not in this time"
    if digest.muted_count:
        yield f"🔕 *Muted:* {count(digest.muted_count, 'alert')}. See `/agentrun mutes`"
    if unchecked := {agent: tally.without_content for agent, tally in digest.active.items() if tally.without_content}:
        yield f"❓ *Could not be checked:* runs of {by_count(unchecked)} hold no content. Turn on content capture"
    if digest.set_aside:
        yield f"❓ *Could not be read:* {count(digest.set_aside, 'trace')}, set aside. The log says why"
