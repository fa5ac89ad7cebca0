"""Teams and their members in the store."""

from typing import Any

from msgspec import json, structs

from mozyo_bridge.core.team import Member, Team
from mozyo_bridge.host.store import Store


class Teams:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[Team]:
        rows = self._store.run("SELECT team FROM teams") if self._store.exists else []
        return [json.decode(team, type=Team) for (team,) in rows]

    def get(self, root: str) -> Team | None:
        return next((team for team in self.all() if team.root == root), None)

    def up(self, socket: str) -> list[Team]:
        return [team for team in self.all() if team.up and not team.lost and team.socket == socket]

    def put(self, team: Team) -> None:
        self._store.run("REPLACE INTO teams VALUES (?, ?)", team.root, json.encode(team))

    def members(self, root: str) -> list[Member]:
        rows = self._store.run("SELECT member FROM members WHERE team = ? ORDER BY rowid", root)
        return [json.decode(member, type=Member) for (member,) in rows]

    def put_member(self, member: Member) -> None:
        self._store.run(
            "INSERT INTO members VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET member = excluded.member",
            *(member.team, member.name, json.encode(member)),
        )

    def update(self, member: Member, **changes: Any) -> Member:
        """Change some fields of the member as it is now stored, whatever others have changed meanwhile."""
        with self._store.transaction():
            where = "FROM members WHERE team = ? AND name = ?"
            rows = self._store.run(f"SELECT member {where}", member.team, member.name)
            member = structs.replace(json.decode(rows[0][0], type=Member) if rows else member, **changes)
            self._store.run(
                "UPDATE members SET member = ? WHERE team = ? AND name = ?",
                *(json.encode(member), member.team, member.name),
            )
        return member

    def remove_member(self, member: Member) -> None:
        self._store.run("DELETE FROM members WHERE team = ? AND name = ?", member.team, member.name)
