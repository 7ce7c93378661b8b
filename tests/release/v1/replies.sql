BEGIN TRANSACTION;
CREATE TABLE replies (key TEXT PRIMARY KEY, stored REAL, expires REAL, reply TEXT);
INSERT INTO "replies" VALUES('6d8546d0044511870d874cba9c085665979df1bb79e196ddfb79689dea86f22f',1.79835703760510969158e+09,4951957037.60511,'{"content": "Paris", "tool_calls": []}');
CREATE INDEX by_expiry ON replies (expires)
;
COMMIT;
PRAGMA user_version = 1;
