CREATE TABLE messages (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, socket TEXT NOT NULL, pane TEXT NOT NULL,
    key TEXT, message BLOB NOT NULL, outcome BLOB, alerted INTEGER NOT NULL DEFAULT 0,
    parked INTEGER NOT NULL DEFAULT 0, ended REAL
);
CREATE INDEX messages_by_end ON messages (ended, socket, pane);
CREATE INDEX messages_by_key ON messages (key) WHERE key IS NOT NULL;
CREATE TABLE traces (
    token TEXT PRIMARY KEY, socket TEXT NOT NULL, pane TEXT NOT NULL, made REAL NOT NULL,
    trace BLOB NOT NULL
);
CREATE TABLE records (
    id TEXT PRIMARY KEY, claims INTEGER NOT NULL DEFAULT 0, claimed_until REAL NOT NULL DEFAULT 0
);
CREATE TABLE notes (digest TEXT PRIMARY KEY, reference TEXT NOT NULL, made REAL NOT NULL);
CREATE TABLE reads (reader TEXT, pane TEXT, made REAL NOT NULL, PRIMARY KEY (reader, pane));
CREATE TABLE trusted (path TEXT, digest TEXT, PRIMARY KEY (path, digest));
CREATE TABLE jobs (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, job BLOB NOT NULL,
    unwanted INTEGER NOT NULL DEFAULT 0, ended REAL
);
