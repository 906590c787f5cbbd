-- Messages on their way. An alert's row stays once it is sent, to be edited; any other is deleted.
create table outbox (
    id integer primary key autoincrement,
    key text not null default (lower(hex(randomblob(12)))),  -- sent with the message, to find it by
    channel text not null,
    kind text not null,
    payload blob,                      -- MessagePack; an alert has none, and is drawn from its incidents when sent
    run integer,                       -- the run that the payload tells of
    parent integer,                    -- the message in whose thread it goes
    broadcast integer not null default 0,
    queued_at real not null,           -- since when something has been waiting to be sent
    due_at real,                       -- null when Slack is up to date
    revision integer not null default 0,
    news integer not null default 0,   -- more than a count has changed
    attempts integer not null default 0,
    unsure_since real,                 -- a post began then, and may have arrived
    admin_error text,
    sent_at real,
    channel_id text,
    ts text
);
create index outbox_due on outbox (channel, due_at) where due_at is not null;
create index outbox_by_run on outbox (run) where run is not null;
create index outbox_by_parent on outbox (parent) where parent is not null;

-- What Slack said the configured channels' ids are.
create table channels (name text primary key, id text not null) without rowid;

-- One stretch of one pattern's trouble. A pattern that comes back after it was resolved gets a new row.
create table incidents (
    id integer primary key autoincrement,
    message integer not null,          -- outbox.id; shared by the agents that one tool broke
    channel text not null,
    agent text not null,
    "check" text not null,
    cause text not null,
    tool text not null,
    family text not null,
    environment text not null,         -- of the latest run
    headline text not null,            -- without content
    outage text not null,              -- how the tool failed, if it did
    owner text not null,
    show_content integer not null,
    example integer,                   -- the run that the message shows
    first_at real not null,
    last_at real not null,
    runs integer not null,
    wasted_tokens real not null,
    wasted_seconds real not null,
    wasted_cost real not null,
    state text not null,
    state_by text not null,            -- a Slack member; '' for the bot
    state_at real not null,
    until real,                        -- when a mute ends
    mute_ran_out integer not null,     -- and no bad run has come since
    held_runs integer not null,        -- good runs between the last bad one and its resolving itself
    ticks text not null,               -- the keys of the ticked fixes, between spaces
    regressed_from real                -- when the pattern had been resolved
);
create index incidents_by_pattern on incidents (agent, channel, "check", cause, tool);
create index incidents_by_message on incidents (message);
create index incidents_by_state on incidents (state, state_at);
create index incidents_by_outage on incidents (tool, first_at) where outage != '';

-- What each run has added to its incident, so that another review of it can take that back.
create table incident_runs (
    run integer primary key,
    incident integer not null,
    seen_at real not null,
    tokens real not null,
    seconds real not null,
    cost real not null
);
create index incident_runs_by_incident on incident_runs (incident);
create index incident_runs_by_time on incident_runs (seen_at);
