-- A large span is cut where its content says, so that the history which each model span repeats is kept once.
create table chunks (
    id integer primary key,
    digest blob not null unique,
    body blob not null                 -- under Zstandard
);
create table chunk_uses (
    trace integer not null references traces,
    chunk integer not null references chunks,
    primary key (trace, chunk)
) without rowid;
create index chunk_uses_by_chunk on chunk_uses (chunk);
alter table spans add column chunked integer not null default 0;      -- its body lists chunks.id, as MessagePack

-- A review is claimed, made outside any transaction, and committed unless another was committed meanwhile.
alter table traces add column claimed_at real;
alter table traces add column attempts integer not null default 0;    -- claims in a row that never came back
alter table traces add column tier integer not null default 0;        -- how heavy it has proved to be
alter table traces add column revision integer not null default 0;    -- counts the reasons to review it
alter table traces add column reviews integer not null default 0;     -- counts the reviews that were committed
alter table traces add column cut_short integer not null default 0;   -- some of its spans were over a limit
alter table traces add column session text;                           -- a hash, until its first review
alter table traces add column sender integer not null default 0;      -- a hash of its service; senders take turns
update traces set set_aside = 'reading it raised ' || set_aside where set_aside is not null;
drop index traces_due;
create index traces_due on traces (tier, due_at, sender, claimed_at) where due_at is not null;
create index traces_claimed on traces (claimed_at) where claimed_at is not null;
create index traces_by_session on traces (session) where session is not null;

-- From its fragment, so that a trace is compared only with those that could be of its run.
alter table traces add column join_call text;
alter table traces add column join_start real;
update traces set join_call = field_of(fragment, 'call_id'), join_start = field_of(fragment, 'start')
where join_key is not null and (changed or arrived_at > (select max(arrived_at) from traces where spans > 0) - 86400);
create index traces_by_call on traces (join_key, join_call, join_start) where join_call is not null;

-- Correcting a channel's name could leave a pattern open twice. The later incident is the one that counted new runs.
update incidents set state = 'resolved' where state = 'open' and id not in (
    select max(id) from incidents where state = 'open' group by channel, agent, environment, "check", cause, tool
);
create unique index one_open_incident on incidents (channel, agent, environment, "check", cause, tool)
where state = 'open';
