CREATE TABLE teams (root TEXT PRIMARY KEY, team BLOB NOT NULL);
CREATE TABLE members (team TEXT, name TEXT, member BLOB NOT NULL, PRIMARY KEY (team, name));
