-- Runs counted by the quarter of an hour, so that summing up a day does not mean reading every run of it.
-- The triggers below keep it equal to `runs`, whatever saves, replaces or deletes one.
create table tallies (
    agent text not null,
    environment text not null,
    slot integer not null,             -- the start of the quarter of an hour
    alert_family text not null,        -- '' without an alert
    notes text not null,
    loop_cause text not null,          -- '-' without a loop; '' if its cause is unknown
    has_content integer not null,
    runs integer not null,
    tokens real not null,              -- wasted, as are the next two
    seconds real not null,
    cost real not null,
    primary key (agent, environment, slot, alert_family, notes, loop_cause, has_content)
) without rowid;

-- Each run as a tally of one. An absurd figure is capped, or taking it out again would ruin the sum it was in.
create view single_tallies as
select id, seen_at, agent, environment, cast(seen_at / 900 as integer) * 900 as slot,
    ifnull(alert_family, '') as alert_family, ifnull(notes, '') as notes, ifnull(loop_cause, '-') as loop_cause,
    has_content, 1 as runs,
    max(0, min(ifnull(wasted_tokens, 0), 1e12)) as tokens,
    max(0, min(ifnull(wasted_seconds, 0), 1e9)) as seconds,
    max(0, min(ifnull(wasted_cost, 0), 1e9)) as cost
from runs;

-- SQLite's stand-in for a procedure: inserting (run, 1) counts a run in, and (run, -1) counts it out.
create view recount as select null as run, null as sign;
create trigger recount_run instead of insert on recount begin
    insert into tallies
    select agent, environment, slot, alert_family, notes, loop_cause, has_content,
        new.sign, new.sign * tokens, new.sign * seconds, new.sign * cost
    from single_tallies where id = new.run
    on conflict do update set runs = runs + excluded.runs, tokens = tokens + excluded.tokens,
        seconds = seconds + excluded.seconds, cost = cost + excluded.cost;
end;

create trigger count_new_run after insert on runs begin insert into recount values (new.id, 1); end;
create trigger uncount_deleted_run before delete on runs begin insert into recount values (old.id, -1); end;
create trigger uncount_changing_run before update on runs begin insert into recount values (old.id, -1); end;
create trigger count_changed_run after update on runs begin insert into recount values (new.id, 1); end;
create trigger drop_empty_tally after update on tallies when new.runs = 0 begin
    delete from tallies where (agent, environment, slot, runs) = (new.agent, new.environment, new.slot, 0);
end;

create index runs_alerting on runs (agent, environment, seen_at, loop_cause) where alert_family is not null;

-- A LangSmith link may name any step of a trace, by its UUID. OpenTelemetry's shorter ids stay out of the index.
create index spans_by_uuid on spans (replace(lower(span_id), '-', '')) where length(span_id) >= 32;

-- Runs whose summary has been shared to their channel.
create table shares (run integer primary key);
create trigger drop_share after delete on traces begin delete from shares where run = old.id; end;

-- The latest daily digest: its local date, and the end of the time that it covered.
create table last_digest (id integer primary key check (id = 1), day text not null, until real not null);
