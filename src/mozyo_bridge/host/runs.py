"""Pipeline runs in the store."""

from msgspec import json

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.run import Run
from mozyo_bridge.host.store import Store


class Runs:
    def __init__(self, store: Store) -> None:
        self._store = store

    def next_id(self) -> int:
        """Use it within the same transaction."""
        return int(self._store.run("SELECT coalesce(max(id), 0) + 1 FROM runs")[0][0])

    def put(self, run: Run) -> None:
        is_open = not run.ended or bool(run.notices or run.dropped)
        # An unchanged run is not written, which would wake all who watch the store.
        self._store.run(
            "INSERT INTO runs VALUES (?, ?, ?, ?) ON CONFLICT (id) "
            "DO UPDATE SET open = excluded.open, run = excluded.run WHERE run != excluded.run",
            *(run.id, run.team, is_open, json.encode(run)),
        )

    def get(self, team: str, id: int) -> Run:
        if found := self._select(team, "AND id = ?", str(id)):  # As text, no number is too large.
            return found[0]
        raise MozyoError(f"this project has no run {id}; `mozyo pipeline status` lists them")

    def open(self, team: str) -> list[Run]:
        """Those that go on, or whose end someone has yet to hear of."""
        return self._select(team, "AND open = 1 ORDER BY id")

    def closed(self, team: str, limit: int) -> list[Run]:
        """The latest, newest first."""
        return self._select(team, "AND open = 0 ORDER BY id DESC LIMIT ?", limit)

    def _select(self, team: str, more: str, *values: object) -> list[Run]:
        query = f"SELECT run FROM runs WHERE team = ? {more}"
        rows = self._store.run(query, team, *values) if self._store.exists else []
        return [json.decode(run, type=Run) for (run,) in rows]
