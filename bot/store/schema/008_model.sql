-- Runs that wait for the optional model, and those that it has been asked about.
create table readings (
    run integer primary key,
    agent text not null,
    environment text not null,
    seen_at real not null,
    urgency integer not null,          -- 0; 1 if the rules were unsure; 2 if a member asked
    lot integer,                       -- random; the lowest is drawn next for the sample. Null once drawn, or too old
    sampled integer not null default 0,
    asked_at real,                     -- set before the request goes, so that no crash has it paid for twice
    packed blob,                       -- an Opinion, as MessagePack
    trouble text not null default ''   -- why there is none
);
create index readings_urgent on readings (urgency, agent, environment) where asked_at is null and urgency > 0;
create index readings_by_lot on readings (agent, environment, lot) where lot is not null;
create index readings_fresh on readings (seen_at) where lot is not null or asked_at is null;
create index readings_read on readings (agent, environment, seen_at) where packed is not null;

-- By the quarter of an hour. Forgetting a run gives nothing back.
create table model_spend (
    slot integer not null,
    agent text not null,
    environment text not null,
    tokens integer not null,
    requests integer not null,
    draws integer not null,            -- those of the requests that were for the sample
    primary key (slot, agent, environment)
) without rowid;

create table model_health (
    failures integer not null,         -- in a row
    trouble text not null,
    told_at real not null              -- when the channel last heard of any
);
insert into model_health values (0, '', 0);
