"""The one SQLite file that processes share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.paths import Home

VERSION = 1
"""The scripts in `schema/N/` take the store from version N - 1 to N. A released folder never changes."""
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE")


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
            if error.sqlite_errorname in _NO_ROOM:
                raise MozyoError(
                    f"cannot write to {self.home.path} ({error}); free some space on its disk"
                ) from None
            raise self.home.unwritable(error) from None
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise MozyoError(
                f"{self.home.database} is damaged ({error}); move it aside to start afresh"
            ) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Inside another transaction, it is part of that one."""
        self.run("SELECT 1")  # Opens the store, or says why it cannot.
        if self._db.in_transaction:
            yield
            return
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            self.run("COMMIT")
        finally:
            self._db.rollback()

    def changes(self) -> tuple[int, int]:
        """Differs from its last value if any process has written since. It is cheap enough to poll."""
        return self.run("PRAGMA data_version")[0][0], self._db.total_changes

    def close(self) -> None:
        if "_db" in vars(self):
            self._db.close()

    @cached_property
    def _db(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.home.state / self.home.database.name, timeout=10, isolation_level=None)
        # A killed process loses nothing at this level, and no commit waits for the disk.
        db.execute("PRAGMA synchronous = NORMAL")
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            self._migrate(db)
        return db

    def _migrate(self, db: sqlite3.Connection) -> None:
        with holding(self.home.state / "schema.lock"):
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise MozyoError(f"{self.home.database} was written by a newer mozyo; upgrade this one")
            db.execute("PRAGMA journal_mode = WAL")
            for number in range(version + 1, VERSION + 1):
                scripts = sorted(Path(__file__).parent.glob(f"schema/{number}/*.sql"))
                script = "".join(path.read_text() for path in scripts)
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
