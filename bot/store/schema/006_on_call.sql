-- Whom a run served, and with what. Each text is '' where the trace does not say; the first two expire with content.
alter table runs add column user_id text not null default '';
alter table runs add column session_id text not null default '';
alter table runs add column ran_at real;                         -- when it ended by its own clock, at most `seen_at`
alter table runs add column turn_at real;                        -- orders the runs of a session
alter table runs add column release text not null default '';
alter table runs add column model text not null default '';
alter table runs add column prompt text not null default '';     -- a fingerprint, as is the next
alter table runs add column toolset text not null default '';
alter table runs add column alerts text;                         -- like `notes`
alter table runs add column cost real;
create index runs_by_user on runs (user_id, seen_at) where user_id != '';
create index runs_by_session on runs (session_id, agent, environment, turn_at) where session_id != '';
create index runs_by_release on runs (agent, environment, release, seen_at) where release != '';

-- How each tool fared in each run that has ended.
create table tool_uses (
    run integer not null,
    tool text not null,
    agent text not null,
    environment text not null,
    seen_at real not null,
    ran_at real not null,
    outage text not null,              -- how it failed; '' if it worked
    primary key (run, tool)
) without rowid;
create index tool_uses_by_tool on tool_uses (agent, environment, tool, seen_at, run, ran_at, outage);
create index tool_uses_failing on tool_uses (seen_at) where outage != '';

-- Runs in which someone marked a finding as wrong. Their content is kept for as long as their summary.
create table cases (run integer not null, "check" text not null, primary key (run, "check")) without rowid;

-- The bot, and each source, has been working without a break from `since` to `until`.
create table listening (id integer primary key check (id = 1), since real not null, until real not null);

-- The environment is now part of an incident's pattern.
alter table incidents add column severity text not null default 'warning';
alter table incidents add column taken_by text not null default '';     -- the Slack member who is on it
alter table incidents add column paged text not null default '';        -- what the pagers were last told
alter table incidents add column usual real;                            -- set if a rate has jumped: its share before
alter table incidents add column covers text not null default '';       -- the marks that its mute is limited to
alter table incidents add column announced_at real;                     -- when it caused a new message
alter table incidents add column summarised integer not null default 0; -- its message is a summary of many
create index incidents_announced on incidents (channel, announced_at) where announced_at is not null;
create index incidents_critical on incidents (paged) where severity = 'critical';

alter table incident_runs add column "check" text not null default '';
alter table incident_runs add column person integer;                    -- a digest of the user's id
update incident_runs set "check" = coalesce((select "check" from incidents where id = incident), '');

alter table outbox add column minor integer not null default 0;         -- goes after the others
alter table outbox add column reposted_at real;

alter table tallies add column spent real not null default 0;
drop trigger recount_run;
drop view single_tallies;
create view single_tallies as
select id, seen_at, agent, environment, cast(seen_at / 900 as integer) * 900 as slot,
    ifnull(alert_family, '') as alert_family, ifnull(notes, '') as notes, ifnull(loop_cause, '-') as loop_cause,
    has_content, 1 as runs,
    max(0, min(ifnull(wasted_tokens, 0), 1e12)) as tokens,
    max(0, min(ifnull(wasted_seconds, 0), 1e9)) as seconds,
    max(0, min(ifnull(wasted_cost, 0), 1e9)) as cost,
    max(0, min(ifnull(cost, 0), 1e9)) as spent
from runs;
create trigger recount_run instead of insert on recount begin
    insert into tallies
    select agent, environment, slot, alert_family, notes, loop_cause, has_content,
        new.sign, new.sign * tokens, new.sign * seconds, new.sign * cost, new.sign * spent
    from single_tallies where id = new.run
    on conflict do update set runs = runs + excluded.runs, tokens = tokens + excluded.tokens,
        seconds = seconds + excluded.seconds, cost = cost + excluded.cost, spent = spent + excluded.spent;
end;

-- Findings used to quote errors whole, in text that goes to channels.
update runs set diagnosis = with_safe_errors(diagnosis) where alert_family is not null;
update outbox set payload = with_safe_errors(payload) where payload is not null;
