CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, team TEXT NOT NULL, key TEXT, holder TEXT, ended REAL, task BLOB NOT NULL
);
CREATE INDEX tasks_by_end ON tasks (team, ended);
CREATE UNIQUE INDEX tasks_by_key ON tasks (team, key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX tasks_by_holder ON tasks (team, holder) WHERE holder IS NOT NULL;
CREATE TABLE mirrors (task INTEGER PRIMARY KEY, team TEXT NOT NULL, mirror BLOB NOT NULL);
