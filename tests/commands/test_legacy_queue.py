"""The notify commands that look a task up in `.agent_handoff/tasks.json`."""

import json

import pytest
from commands.checks import output, refusal

TASK = {"id": "t1", "to": "codex", "issue_id": 9020, "type": "review", "status": "pending", "commit": "old"}
FLAGS = ("--issue", "9020", "--task-id", "t1")


def test_the_newest_open_task_is_sent(world, mozyo, codex):
    tasks = [
        TASK | {"created_at": "2026-02", "issue_id": "9020", "status": "claimed", "commit": "new"},
        TASK | {"created_at": "2026-01"},
        TASK | {"created_at": None},
        TASK | {"created_at": "2026-03", "status": "done"},
        TASK | {"created_at": "2026-03", "to": "claude"},
        TASK | {"created_at": "2026-03", "id": "T1"},
    ]
    (queue := world.project / ".agent_handoff/tasks.json").parent.mkdir()
    queue.write_text(json.dumps({"tasks": tasks}), encoding="utf-8-sig")
    printed = output(mozyo("notify-codex-legacy-task", *FLAGS))
    assert printed.endswith(f"\nnotified codex: task=t1 target={codex.id} read_lines=20\n")
    assert printed.count("mozyo practice agent") == 2
    [prompt] = codex.prompts()
    assert prompt.startswith(
        "[mozyo-bridge from:claude pane:%0 at:work:0.0] [mozyo:notify:task=t1:issue=9020]"
    )
    assert "issue=#9020 commit=new type=review." in prompt


def test_a_prompt_replaces_the_stock_text_and_keeps_the_commit(world, mozyo, claude):
    (world.project / "q.json").write_text(json.dumps({"tasks": [TASK | {"to": "claude"}]}))
    output(mozyo("notify-claude-legacy-task", *FLAGS, "--queue=q.json", "--prompt=Look.", "--commit=abc"))
    assert "issue=9020] Look. commit=abc" in claude.prompts()[0]


@pytest.mark.parametrize(
    "content, cause",
    [
        (None, "no pending task"),
        ('{"tasks": [', "not a task queue"),
        ('{"tasks": {}}', "not a task queue"),
        (json.dumps({"tasks": [TASK | {"type": "fix"}, 7]}), "no pending task"),
    ],
)
def test_a_queue_without_the_task_is_refused(world, mozyo, codex, content, cause):
    if content:
        (world.project / "q.json").write_text(content)
    done = mozyo("notify-codex-legacy-task", *FLAGS, "--type", "review", "--queue", "q.json")
    assert cause in refusal(done)
    assert (done.stdout, codex.prompts()) == ("", [])
