BEGIN TRANSACTION;
CREATE TABLE facts (kind TEXT, key TEXT, value TEXT, UNIQUE (kind, key));
INSERT INTO "facts" VALUES('slots','cron:a77dd372','{"timer":{"key":"cron:a77dd372","place":{"chat_id":1001,"thread_id":null,"client":null},"at":null,"cron":"0 9 1 1 *","path":"","timezone":null,"once":false,"until":null,"in_config":false,"text":"pass","project":"demo","engine":"claude"},"next_at":1830330000.0}');
INSERT INTO "facts" VALUES('received','ffdef1f61ee3>scheduler','{"epoch":"ffdef1f61ee3","number":5}');
CREATE INDEX by_age ON facts (kind);
COMMIT;
PRAGMA user_version = 1;
