BEGIN TRANSACTION;
CREATE TABLE facts (kind TEXT, key TEXT, value TEXT, UNIQUE (kind, key));
CREATE INDEX by_age ON facts (kind);
COMMIT;
PRAGMA user_version = 1;
