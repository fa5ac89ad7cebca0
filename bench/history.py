"""What weeks of use leave on disk, written without going through the commands."""

import json
import time
import uuid

from mozyo_bridge.core.message import Label, Message, Options, Reason, Status, conclude, new_id
from mozyo_bridge.core.task import TaskStatus
from mozyo_bridge.host.tasks import Tasks

STAMP = "2026-01-01T09:00:00"


def change(world, prose, lines):
    """Uncommitted work: every other file is new, and the rest have grown."""
    files = [world.project / f"src/part{n // 20}/m{n}.py" for n in range(max(lines // 75, 2))]
    for file in files[::2]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(prose.code(100))
    for args in (["add", "."], ["commit", "-mStart"]):
        world.run("git", "-c", "user.name=b", "-c", "user.email=b@example.com", *args).check_returncode()
    for file in files:
        with file.open("a") as out:
            out.write(prose.code(lines // len(files)))
    (world.project / ".git/info/exclude").write_text("/*\n!/src\n")


def memory(project, prose, notes):
    """For every ten notes, there is a session's log and a record in each other list."""

    def records(kind, *texts, start=1):
        return [
            {"id": f"{kind}-{n:03}", "timestamp": STAMP} | {key: prose.line() for key in texts}
            for n in range(start, start + notes // 10)
        ]

    state = {
        "project_name": "shop",
        "notes": [
            {"timestamp": STAMP, "ai": prose.choice(["claude", "codex"]), "text": prose.line(length)}
            for length in prose.choices([40, 120, 400], k=notes)
        ],
        "key_decisions": records("decision", "title", "content"),
        "completed_tasks": records("task", "title", "description"),
        "pending_tasks": records("pending", "title"),
        "known_issues": records("issue", "text"),
        "resolved_issues": records("issue", "text", start=notes),
    }
    (project / "AI_STATE.json").write_text(json.dumps(state, indent=2, ensure_ascii=False))
    (project / "AI_STATE_archive.json").unlink(missing_ok=True)
    (project / "ai_sessions").mkdir(exist_ok=True)
    for n in range(notes // 10):
        (project / f"ai_sessions/20260101_{n:06}_claude.md").write_text(prose.text(500))


def legacy_queue(project, count):
    tasks = [
        {"id": f"{to}-{n}", "to": to, "issue_id": 120, "status": "done" if n else "pending"}
        for n in range(count)
        for to in ("claude", "codex")
    ]
    (project / ".agent_handoff").mkdir()
    (project / ".agent_handoff/tasks.json").write_text(json.dumps({"tasks": tasks}))


def transcripts(home, prose, count):
    for n in range(count):
        file = home / f".claude/projects/p{n // 50}/{uuid.UUID(int=prose.getrandbits(128))}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(turn(prose.line(), prose.line()))


def turn(prompt, answer):
    """As Claude Code records it."""
    rows = [
        {"type": "user", "message": {"content": prompt}},
        {"type": "assistant", "message": {"stop_reason": "end_turn", "content": answer}},
    ]
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def tasks(store, root, prose, count):
    """So many done, and as many open for the workers. One in five comes after an earlier one."""
    queue = Tasks(store)
    with store.transaction():
        for n in range(2 * count):
            after = [prose.randint(1, n)] if n % 5 == 4 else []
            priority = prose.choice(["P1", "P2", "P3"])
            task = queue.add(
                root, prose.line(), body=prose.text(300), priority=priority, to="worker", after=after
            )
            if n < count:
                queue.finish(task.id, TaskStatus.DONE, prose.line())


def messages(crew, to, prose, count, *, held):
    """Returns the last one's id."""
    with crew.store.transaction():
        for _ in range(count):
            message = Message(new_id(), time.time(), Label(to.name), Options(), None, to, prose.line(260))
            ending = (Status.DEFERRED, Reason.DRAFT) if held else (Status.SENT, Reason.OK)
            outcome = conclude(
                message, *ending, {"marker": prose.randint(5, 50), "total": prose.randint(50, 99)}
            )
            crew.outbox.add(message, to)
            crew.outbox.record(message, outcome)
            crew.log.note(message, outcome)
    crew.log.flush()
    return message.id
