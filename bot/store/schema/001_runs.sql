-- Times are seconds since the epoch. Ids that people type are stored in their normal spelling.

create table traces (
    id integer primary key autoincrement,
    trace_id text not null unique,
    run integer,                       -- runs.id; several traces can make one run
    arrived_at real not null,          -- of the latest new span
    due_at real,                       -- when to review it next
    changed integer not null,          -- it has spans that no review has seen
    spans integer not null default 0,  -- 0 once its content has expired
    bytes integer not null default 0,
    reviewed_spans integer not null default 0,
    backfill integer not null,         -- old history from a poller: diagnosed, never alerted
    join_key text,                     -- the same for the traces of one run
    lone integer,                      -- it is a single model call
    fragment blob,                     -- a Fragment, as MessagePack
    set_aside text                     -- why it could not be reviewed
);
create index traces_due on traces (due_at) where due_at is not null;
create index traces_changed on traces (changed) where changed;
create index traces_run on traces (run);
create index traces_join on traces (join_key, lone, arrived_at) where join_key is not null;
create index traces_with_content on traces (arrived_at) where spans > 0;
create index traces_set_aside on traces (id) where set_aside is not null;

create table spans (
    trace integer not null,
    span_id text not null,
    body blob not null,                -- a Span, as MessagePack, under Zstandard
    unique (trace, span_id)
);

create table runs (
    id integer primary key,            -- traces.id of its main trace
    trace_id text not null,            -- as it was sent
    request_id text,
    agent text not null,
    environment text not null,
    url text not null,
    seen_at real not null,             -- when it arrived; for a backfill, when it ran
    ending text not null,
    has_content integer not null,      -- whether the checks had content to read
    alert_family text,                 -- of the lead finding
    notes text,                        -- the names of the checks that left a note, between commas
    loop_cause text,                   -- set when a loop alerted; '' if its cause is unknown
    wasted_tokens integer,
    wasted_seconds real,
    wasted_cost real,
    past blob not null,                -- a PastRun, as MessagePack
    diagnosis blob not null            -- a Diagnosis, as MessagePack
);
-- The last three columns count the runs over which a fix has held without reading their rows.
create index runs_by_agent on runs (agent, environment, seen_at, ending, alert_family, has_content);
create index runs_by_time on runs (seen_at);
create index runs_by_request on runs (request_id) where request_id is not null;

-- What the user said, and a word that stands for the agent; the rowid is runs.id.
create virtual table questions using fts5 (text, agent, tokenize = 'porter unicode61');

create table counters (name text primary key, value integer not null) without rowid;

-- Makes the placeholders of secrets differ from one installation to the next.
create table installation (salt blob not null);
insert into installation values (randomblob(16));
