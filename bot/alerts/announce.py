"""What a channel is told of its incidents: an alert for each, one for a broken tool or a flood, and thread replies."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.alerts import faults
from bot.alerts.changes import Change, find_changes
from bot.store import Db, agents, incidents, outbox, readings, runs, versions
from bot.store.agents import Agent
from bot.store.incidents import CLOSED, Incident, Severity, State
from bot.store.runs import RunRecord

REPLY = "reply"
# Agents that one tool breaks within this long of each other share a message.
OUTAGE_SECONDS = 15 * 60
# The first few of them have their own evidence in its thread.
OUTAGE_REPLIES = 2
# In this long a channel gets so many new alerts of one fault, from outside production, and from production.
FLOOD_SECONDS = 10 * 60
MOST_ALIKE, MOST_MINOR, MOST_ALERTS = 10, 10, 30
SUMMARY_ROWS = 5

Reason = Literal["more", "joined", "again", "unmuted", "critical"]


class Alert(Struct):
    # The one that the message is about, then any others that the same tool broke. Empty if it moved to such a message.
    incidents: list[Incident]
    example: RunRecord | None  # None once the run is deleted.
    came_back: bool = False  # A later message has taken over.
    total: int = 0  # All the agent's runs since it began. Zero if the message is about several agents.
    users: int = 0
    symptoms: dict[str, int] = {}
    changes: list[Change] = []

    @property
    def void(self) -> bool:
        return all(incident.empty for incident in self.incidents)

    @property
    def open(self) -> bool:
        return any(incident.state is State.OPEN for incident in self.incidents)


class Summary(Struct):
    """The incidents that came too fast to get a message each."""

    message: int
    by_check: dict[str, int]  # Those that are open.
    first: list[Incident]  # The most urgent of them.

    @property
    def void(self) -> bool:
        return not self.first

    @property
    def open(self) -> bool:
        return bool(self.first)


class Reply(Struct):
    reason: Reason
    incident: Incident
    run: RunRecord


def announce(db: Db, incident: Incident, now: float) -> None:
    """Give an incident its message, and save it."""
    alike = incidents.of_outage(db, incident, now - OUTAGE_SECONDS)
    if faults.is_widespread(incident.outage, len({one.agent for one in (*alike, incident)})):
        shared = min(one.message for one in alike)
        for one in (*alike, incident):
            if one.message != shared:
                _join(db, one, shared, now)
        return
    recent = incidents.announced_since(db, incident.channel, now - FLOOD_SECONDS)
    if not _is_one_too_many(incident, recent):
        post(db, incident, now)
        return
    if not incident.summarised:
        incident.message = next((one.message for one in recent if one.summarised), 0)
        if not incident.message:
            incident.message = outbox.enqueue(db, incident.channel, outbox.SUMMARY, None, now, minor=True)
            incident.announced_at = now
    incident.summarised = True
    incidents.save(db, incident)
    outbox.revise(db, incident.message, now, news=False)


def post(db: Db, incident: Incident, now: float) -> None:
    """Give it a message of its own, whatever the rate."""
    outbox.revise(db, incident.message, now, news=False)
    is_minor = incident.severity is Severity.LOW
    incident.message = outbox.enqueue(db, incident.channel, outbox.ALERT, None, now, minor=is_minor)
    incident.announced_at, incident.summarised = now, False
    incidents.save(db, incident)


def _is_one_too_many(incident: Incident, recent: list[Incident]) -> bool:
    """Production has an allowance of its own, and one fault cannot use it up."""
    is_minor = incident.severity is Severity.LOW
    peers = [one for one in recent if not one.summarised and (one.severity is Severity.LOW) == is_minor]
    alike = sum((one.check, one.cause, one.tool) == (incident.check, incident.cause, incident.tool) for one in peers)
    return alike >= MOST_ALIKE or len(peers) >= (MOST_MINOR if is_minor else MOST_ALERTS)


def _join(db: Db, incident: Incident, shared: int, now: float) -> None:
    owners = incidents.owners(db, shared)
    for message in incident.message, shared:
        outbox.revise(db, message, now, news=True)
    incident.message, incident.summarised = shared, False
    incidents.save(db, incident)
    # An edit notifies nobody, so an owner who is new to the message is mentioned in its thread.
    new_owner = incident.owner not in {"", *owners}
    if (new_owner or sum(owners.values()) <= OUTAGE_REPLIES) and (example := example_of(db, incident)):
        reply(db, incident, example, "joined", now)


def reply(db: Db, incident: Incident, record: RunRecord, reason: Reason, now: float) -> None:
    if reason in ("more", "critical") and incidents.of_message(db, incident.message, 1)[0].id != incident.id:
        return  # In a shared thread, one agent's runs are evidence enough.
    if broadcast := reason in ("again", "unmuted", "critical"):  # It takes as much of the channel as a new alert.
        if _is_one_too_many(incident, incidents.announced_since(db, incident.channel, now - FLOOD_SECONDS)):
            return
        incident.announced_at = now
    payload = Reply(reason, incident, for_channel(record, show_content=incident.show_content))
    outbox.enqueue(
        db, incident.channel, REPLY, payload, now, run=record.id, parent=incident.message, broadcast=broadcast
    )


def load_alert(db: Db, message: int, now: float) -> Alert:
    """A message's incidents as they stand now."""
    members = incidents.of_message(db, message)
    members = [incident for incident in members if not incident.empty] or members[:1]
    if not members:
        return Alert([], None)
    members.sort(key=lambda incident: list(State).index(incident.state))
    lead = members[0]
    example = example_of(db, lead)
    alert = Alert(members, example and for_channel(example, show_content=lead.show_content))
    alert.came_back = lead.state is State.RESOLVED and incidents.came_back(db, lead)
    alert.users = incidents.users(db, members)
    if faults.model_check_of(lead.pattern):  # The runs that the model did not read are neither good nor bad.
        read = readings.count_read(db, (lead.agent, lead.environment), lead.first_at, _until(lead, now))
        alert.total = max(read, lead.runs)
    elif len(members) == 1 and lead.runs:
        alert.total = runs_since(db, lead, now)
        alert.symptoms = incidents.symptoms(db, lead.id)
        alert.changes = find_changes(*versions.around(db, lead))
    return alert


def load_summary(db: Db, message: int) -> Summary:
    return Summary(message, incidents.count_by_check(db, message), incidents.open_in_message(db, message, SUMMARY_ROWS))


def runs_since(db: Db, incident: Incident, now: float) -> int:
    """All of its agent's runs from its first one on, until it was closed."""
    until = _until(incident, now)
    total = agents.tally(db, Agent(incident.agent, incident.environment), incident.first_at - 1e-3, until).runs
    return max(total, incident.runs)


def _until(incident: Incident, now: float) -> float:
    return max(incident.last_at, min(incident.state_at, now)) if incident.state in CLOSED else now


def example_of(db: Db, incident: Incident) -> RunRecord | None:
    return runs.get(db, incident.example) if incident.example else None


def for_channel(record: RunRecord, *, show_content: bool) -> RunRecord:
    """Without whom it served, also where a finding quotes their id."""
    diagnosis, user = record.diagnosis if show_content else record.diagnosis.without_content(), record.user_id
    if len(user) > 3 and any(user in f"{one.headline} {one.summary} {one.fixes}" for one in diagnosis.findings):
        diagnosis = diagnosis.without_content()
    return replace(record, diagnosis=diagnosis, user_id="", session_id="")
