create table sources (
    name text primary key,
    target integer not null,           -- a digest of its host and project; another one starts afresh
    active integer not null,           -- configured at the latest start
    first_at real not null,            -- runs that ended before this are history
    cursor real,                       -- spans that started before this have been listed
    swept_at real,                     -- when late spans and long runs were last looked for
    succeeded_at real,
    error text,
    fetch_error text,                  -- set from when a new trace cannot be fetched until any can
    failures integer not null default 0
) without rowid;

-- Digests of the spans that have been dealt with, so that listing them again imports nothing.
create table polled_spans (
    source text not null,
    mark integer not null,
    seen_at real not null,
    primary key (source, mark)
) without rowid;
create index polled_spans_by_time on polled_spans (source, seen_at);

-- Traces to fetch later: history, runs that have not ended, and those whose fetch failed.
create table awaited_traces (
    source text not null,
    trace_id text not null,            -- as the source spells it
    mark integer not null,             -- a digest of the id
    due_at real not null,
    changed_at real not null,
    failures integer not null,
    primary key (source, mark)
) without rowid;
create index awaited_traces_due on awaited_traces (source, due_at);

-- Digests of the ids of forgotten traces, which the source still has.
create table forgotten_traces (mark integer primary key);
