"""`failing-tool` and `surge`: incidents that no single run would raise, judged against the agent's own past."""

from analyzers.model import MODEL_CHECKS, WATCH, Opinion
from bot.alerts import faults, incidents
from bot.alerts.grouping import pattern_of
from bot.alerts.jumps import FEWEST_BAD, Jump, find_excess, find_jump
from bot.config import DAY, FAILING_TOOL, SURGE, AgentConfig, Config
from bot.store import Db, rates, readings, runs
from bot.store.incidents import CLOSED, Pattern, latest, muted, save, share_of
from bot.store.rates import Sample
from bot.store.runs import RunRecord

# A tool that always fails is news even in a new agent. A note that always comes may just be how it works.
SURGE_HISTORY = 10
# A jump that was held back as a possible blip is judged again for this long.
SECOND_LOOK_SECONDS = 180
# An agent runs rarely if its runs are this far apart, or if it is a job that runs about hourly at most.
RARE_SECONDS = 6 * 3600
JOB_RUNS_A_DAY = 30
# The model alerts on this share of good answers, and leaves a note on this. docs/model.md has the measurement.
MODEL_FALSE_SHARE, MODEL_DOUBT_SHARE = 0.1, 0.05


def suspects(config: Config, record: RunRecord) -> list[Pattern]:
    """The rates that this run has raised."""
    channel = config.for_agent(record.diagnosis.agent, record.environment).channel
    return [pattern_of(channel, record, finding) for finding in faults.rate_findings(record.diagnosis)]


def judge(db: Db, config: Config, pattern: Pattern, now: float) -> None:
    """If the rate has jumped, count the runs behind that in an incident. Later ones then join it as they come."""
    settings = config.for_agent(pattern.agent, pattern.environment)
    known = latest(db, pattern, _outage(pattern))
    closed = known if known and known.state in CLOSED else None
    if pattern.check in settings.disabled_checks or (known and not closed and known.usual is not None):
        return
    samples = samples_of(db, pattern, closed.state_at if closed else 0)
    if pattern.check in MODEL_CHECKS:
        jump = find_excess(samples, MODEL_FALSE_SHARE)
    elif faults.model_check_of(pattern) and not find_excess(samples, MODEL_DOUBT_SHARE):
        jump = None
    else:
        jump = find_jump(samples, now, closed.usual if closed else None, SURGE_HISTORY if pattern.check == SURGE else 0)
    jump = jump or _single_loss(db, settings, pattern, samples)
    if not jump or _is_told_already(db, pattern):
        return
    bad = [sample.run for sample in samples[jump.start :] if sample.bad]
    if FEWEST_BAD <= len(bad) < 2 * FEWEST_BAD and _is_one_persons_doing(db, pattern, bad):
        return
    # A mute of some other fault must not hide an outage, so it gives up its latest runs.
    mutes = {mute.id for mute in muted(db, now)}
    for run in bad:
        share = share_of(db, run)
        is_free = not share or (share.incident in mutes and run in bad[-FEWEST_BAD:])
        if is_free and (record := runs.get(db, run)):
            incidents.record(db, config, record, now, jumped=pattern)
    if (incident := latest(db, pattern, _outage(pattern))) and incident.state not in CLOSED:
        incident.usual = jump.usual
        save(db, incident)


def tick(db: Db, config: Config, now: float) -> None:
    for agent, environment, tool, outage in rates.failing_since(db, now - SECOND_LOOK_SECONDS):
        channel = config.for_agent(agent, environment).channel
        judge(db, config, Pattern(channel, agent, environment, FAILING_TOOL, outage, tool), now)


def samples_of(db: Db, pattern: Pattern, since: float) -> list[Sample]:
    if of_model := faults.model_check_of(pattern):
        return _of_model(db, pattern, *of_model, since)
    if pattern.check == SURGE:
        return rates.of_note(db, pattern.agent, pattern.environment, pattern.cause, since)
    return rates.of_tool(db, pattern.agent, pattern.environment, pattern.tool, pattern.cause, since)


def _of_model(db: Db, pattern: Pattern, check: str, watch: str, since: float) -> list[Sample]:
    """Only the runs that the model read. A surge counts its notes, and its own check its alerts."""
    samples = []
    for reading in readings.latest_read(db, (pattern.agent, pattern.environment), since, rates.WINDOW):
        opinion = reading.opinion or Opinion()
        found = [one for one in opinion.watches if one.verdict == watch] if check == WATCH else opinion.faults[:1]
        is_bad = any(one.is_sure == (pattern.check != SURGE) for one in found)
        samples.append(Sample(reading.run, reading.seen_at, is_bad, not is_bad))
    return samples


def _is_told_already(db: Db, pattern: Pattern) -> bool:
    """More of the model's notes are no news beside an incident of its alerts."""
    of_model = faults.model_check_of(pattern) if pattern.check == SURGE else None
    sure = of_model and latest(db, pattern._replace(check=of_model[0], cause=of_model[1]))
    return bool(sure and sure.state not in CLOSED)


def _outage(pattern: Pattern) -> str:
    return pattern.cause if pattern.check == FAILING_TOOL else ""


def _single_loss(db: Db, settings: AgentConfig, pattern: Pattern, samples: list[Sample]) -> Jump | None:
    """An agent that runs rarely would take days to make a rate, so one run that a lasting error stopped is enough."""
    is_candidate = pattern.check == FAILING_TOOL and samples and samples[-1].bad
    if (
        not is_candidate
        or not settings.is_production(pattern.environment)
        or not (record := runs.get(db, samples[-1].run))
    ):
        return None
    last, *before = rates.latest_times(db, pattern.agent, pattern.environment, JOB_RUNS_A_DAY + 1)
    is_set_up, is_unattended = _kind(pattern, record) in faults.SET_UP, not record.user_id
    if settings.schedule or (before and last - before[0] >= RARE_SECONDS):
        is_lasting = any((f.check, f.tool) == ("config-error", pattern.tool) for f in record.diagnosis.findings)
        is_lost = is_set_up or (is_lasting and is_unattended)
    else:
        # With no environment, and a tool that has never worked, it is as likely someone trying an agent out.
        is_deployed = bool(pattern.environment) or any(sample.good for sample in samples)
        is_lost = is_set_up and is_unattended and is_deployed and sum(at > last - DAY for at in before) < JOB_RUNS_A_DAY
    return Jump(len(samples) - 1, 0) if is_lost else None


def _is_one_persons_doing(db: Db, pattern: Pattern, bad: list[int]) -> bool:
    records = [record for run in bad if (record := runs.get(db, run))]
    people = {record.user_id or record.session_id for record in records}
    is_one = len(people) == 1 and "" not in people
    return is_one and (pattern.check != FAILING_TOOL or _kind(pattern, records[-1]) in faults.ASKED_FOR)


def _kind(pattern: Pattern, record: RunRecord) -> str | None:
    return next((use.kind for use in record.diagnosis.tools if use.tool == pattern.tool), None)
