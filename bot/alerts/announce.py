"""What a channel is told of its incidents: an alert for each, or one for a broken tool, and replies in its thread."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.alerts.outage import is_widespread
from bot.store import Db, incidents, outbox, runs
from bot.store.incidents import Incident, State
from bot.store.runs import RunRecord

REPLY = "reply"
# Agents that one tool breaks within this long of each other share a message.
OUTAGE_SECONDS = 15 * 60
# The first few of them have their own evidence in its thread.
OUTAGE_REPLIES = 2

Reason = Literal["more", "joined", "again", "unmuted"]


class Alert(Struct):
    # The one that the message is about, then any others that the same tool broke. Empty if it moved to such a message.
    incidents: list[Incident]
    example: RunRecord | None  # None once the run is deleted.
    came_back: bool = False  # A later message has taken over.

    @property
    def void(self) -> bool:
        return not any(incident.runs for incident in self.incidents)

    @property
    def open(self) -> bool:
        return any(incident.state is State.OPEN for incident in self.incidents)


class Reply(Struct):
    reason: Reason
    incident: Incident
    run: RunRecord


def announce(db: Db, incident: Incident, now: float) -> None:
    """Give an incident its message, and save it."""
    alike = incidents.of_outage(db, incident, now - OUTAGE_SECONDS)
    if not is_widespread(incident.outage, len({one.agent for one in (*alike, incident)})):
        incident.message = outbox.enqueue(db, incident.channel, outbox.ALERT, None, now)
        incidents.save(db, incident)
        return
    shared = min(one.message for one in alike)
    for one in (*alike, incident):
        if one.message != shared:
            _join(db, one, shared, now)


def _join(db: Db, incident: Incident, shared: int, now: float) -> None:
    owners = incidents.owners(db, shared)
    for message in incident.message, shared:
        outbox.revise(db, message, now, news=True)
    incident.message = shared
    incidents.save(db, incident)
    # An edit notifies nobody, so an owner who is new to the message is mentioned in its thread.
    new_owner = incident.owner not in {"", *owners}
    if (new_owner or sum(owners.values()) <= OUTAGE_REPLIES) and (example := example_of(db, incident)):
        reply(db, incident, example, "joined", now)


def reply(db: Db, incident: Incident, record: RunRecord, reason: Reason, now: float) -> None:
    if reason == "more" and incidents.of_message(db, incident.message)[0].id != incident.id:
        return  # In a shared thread, one agent's runs are evidence enough.
    payload = Reply(reason, incident, _shown(incident, record))
    broadcast = reason in ("again", "unmuted")
    outbox.enqueue(
        db, incident.channel, REPLY, payload, now, run=record.id, parent=incident.message, broadcast=broadcast
    )


def load_alert(db: Db, message: int) -> Alert:
    """A message's incidents as they stand now."""
    members = incidents.of_message(db, message)
    members = [incident for incident in members if incident.runs] or members[:1]
    if not members:
        return Alert([], None)
    members.sort(key=lambda incident: list(State).index(incident.state))
    lead = members[0]
    example = example_of(db, lead)
    latest = incidents.latest(db, lead.pattern)
    return Alert(members, example and _shown(lead, example), came_back=latest is not None and latest.id != lead.id)


def example_of(db: Db, incident: Incident) -> RunRecord | None:
    return runs.get(db, incident.example) if incident.example else None


def _shown(incident: Incident, record: RunRecord) -> RunRecord:
    return record if incident.show_content else replace(record, diagnosis=record.diagnosis.without_content())
