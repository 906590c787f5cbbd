-- A trace's place in a conversation that the model's provider keeps. Ids are kept as hashes.
alter table traces add column response text;  -- its last
alter table traces add column call text;      -- one that this response asks for
alter table traces add column follows text;   -- the response or call that its first request names
alter table traces add column opens integer;  -- it begins with a user's message
create index traces_response on traces (response) where response is not null;
create index traces_call on traces (call) where call is not null;
create index traces_follows on traces (follows) where follows is not null;

-- AI libraries whose spans were dropped because no reader understood them.
create table unread_scopes (scope text primary key, spans integer not null, last_at real not null) without rowid;
