create table sources (
    name text primary key,
    succeeded_at real,
    error text
) without rowid;
