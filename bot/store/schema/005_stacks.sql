-- A trace's place in a conversation that the model's provider keeps. Responses are named by a hash of their id.
alter table traces add column response text;  -- its last
alter table traces add column follows text;   -- the one that its first request names
alter table traces add column opens integer;  -- it begins with a user's message
create index traces_response on traces (response) where response is not null;
create index traces_follows on traces (follows) where follows is not null;

-- AI libraries whose spans were dropped because no reader understood them.
create table unread_scopes (scope text primary key, spans integer not null, last_at real not null) without rowid;
