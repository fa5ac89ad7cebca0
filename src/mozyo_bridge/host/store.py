"""The one SQLite file that processes share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.paths import Home

# Script N takes the schema from version N to N + 1. A released script never changes.
_MIGRATIONS = [
    """
    CREATE TABLE messages (
        seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, socket TEXT NOT NULL, pane TEXT NOT NULL,
        key TEXT, message BLOB NOT NULL, outcome BLOB, alerted INTEGER NOT NULL DEFAULT 0, ended REAL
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
    """,
]


class Store:
    """Opened on first use, so that commands which store nothing need no writable home."""

    def __init__(self, home: Home) -> None:
        self.home = home

    @property
    def exists(self) -> bool:
        return self.home.database.exists()

    def run(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            raise self.home.unwritable(error) from None
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise MozyoError(
                f"{self.home.database} is damaged ({error}); move it aside to start afresh"
            ) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._db.rollback()

    def close(self) -> None:
        if "_db" in vars(self):
            self._db.close()

    @cached_property
    def _db(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.home.state / self.home.database.name, timeout=10, isolation_level=None)
        # A killed process loses nothing at this level, and no commit waits for the disk.
        db.execute("PRAGMA synchronous = NORMAL")
        if db.execute("PRAGMA user_version").fetchone()[0] != len(_MIGRATIONS):
            self._migrate(db)
        return db

    def _migrate(self, db: sqlite3.Connection) -> None:
        with holding(self.home.state / "schema.lock"):
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(_MIGRATIONS):
                raise MozyoError(f"{self.home.database} was written by a newer mozyo; upgrade this one")
            db.execute("PRAGMA journal_mode = WAL")
            for number, script in enumerate(_MIGRATIONS[version:], version + 1):
                db.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {number}; COMMIT;")


@contextmanager
def holding(path: Path) -> Iterator[None]:
    """Lock an empty database. Like `locks.Lock` it dies with its holder, and it works on Windows too."""
    with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def is_held(path: Path) -> bool:
    with closing(sqlite3.connect(path, timeout=0)) as lock:
        try:
            lock.execute("PRAGMA schema_version")
        except sqlite3.OperationalError:
            return True
    return False
