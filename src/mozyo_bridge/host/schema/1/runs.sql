CREATE TABLE runs (id INTEGER PRIMARY KEY, team TEXT NOT NULL, open INTEGER NOT NULL, run BLOB NOT NULL);
CREATE INDEX runs_by_team ON runs (team, open, id);
