"""Every command, tool and API call, in the order in which they are timed.

`{name}` is what that method of `Workplace` returns, and `before` names one that readies the state.
Neither is timed. A call has succeeded if it reports no error and its output matches `shows`.
"""

from typing import NamedTuple

from mozyo_bridge.api import Anchor


class Call(NamedTuple):
    name: str
    """After a comma, what tells this row from others of the same call."""
    arguments: str | dict
    shows: str
    before: str = ""
    sender: str = ""
    """The member that makes the call, if not the person."""
    exits: tuple[int, ...] = (0,)


SENT, SOUND, JOB = r'"status": ?"sent"', "It looks sound", "ai-job-"
JOURNAL = "--issue 120 --journal 46005"
VERDICTS = (0, 1)  # A check that finds something, such as a message held for long, has worked.

COMMANDS = [
    Call("start", "--no-attach", "session=project"),
    Call("demo", "", "."),
    Call("rules install", "", "."),
    Call("rules status", "", "redmine\tok"),
    Call("setup", "", "restart|up to date"),
    Call("scaffold rules", "redmine --force", "AGENTS.md"),
    Call("scaffold status", "", "result: clean"),
    Call("doctor", "", "screens: ok", exits=VERDICTS),
    Call("completion", "bash", "notify-codex"),
    Call("trust", "{pipeline}", "trusted"),
    Call("init", "codex", "initialized", sender="codex"),
    Call("tmux-ui-config", "", "loaded"),
    Call("status", "", "held messages"),
    Call("outbox", "", "worker-1"),
    Call("outbox, cancel", "cancel {held}", "cancelled"),
    Call("log", "", "codex\tsent"),
    Call("log, the last 20", "--limit 20", "codex\tsent|draft"),
    Call("log, stats", "--stats", "p50"),
    Call("ticket show", "--task-id 1 --comment-id {comment}", "Lab"),
    Call("list", "", "worker-1"),
    Call("id", "", r"%\d"),
    Call("resolve", "codex", r"%\d"),
    Call("read", "codex", "practice agent"),
    Call("type", "{read_plain} {text}", ""),
    Call("keys", "{read_plain} C-u", ""),
    Call("handoff send", "--to codex --source asana --task-id 1 --comment-id {comment} --kind reply", SENT),
    Call("handoff reply", "--to claude --source asana --task-id 1 --note {text} --record", SENT),
    Call("reply", "--to claude --source github --issue 1 --note {text}", SENT),
    Call("notify-codex", JOURNAL, SENT),
    Call("notify-claude", JOURNAL, SENT),
    Call("notify-codex-review", JOURNAL, SENT),
    Call("notify-claude-review-result", JOURNAL, SENT),
    Call("notify-codex-legacy-task", "--issue 120 --task-id codex-0", "notified codex"),
    Call("notify-claude-legacy-task", "--issue 120 --task-id claude-0", "notified claude"),
    Call("message", "{read_agent} {text} --json", SENT),
    Call("broadcast", "{line} --json", SENT),
    Call("ask", "{answerer} {line}", SOUND),
    Call("report", "Working {line}", "reported: to=claude", sender="worker-1"),
    Call("team status", "", "tasks queued"),
    Call("team health", "--json", '"problems"', exits=VERDICTS),
    Call("team watch", "", "Queue"),
    Call("team up, already up", "--no-attach", "started=-"),
    Call("team recover, all well", "", "nothing needs recovery"),
    Call("team clear", "codex", "cleared"),
    Call("task add", "{line} --body {text} --to worker --after {task}", r"\d"),
    Call("task list", "", "queued"),
    Call("task list, all", "--all", "done"),
    Call("task show", "{task}", "status: queued"),
    Call("task done", "{task} {line}", "done"),
    Call("task fail", "{task} {line}", "failed"),
    Call("task cancel", "{task} {line}", "cancelled"),
    Call("task sync", "", "exported", before="one_unsynced"),
    Call("pipeline approve", "{run}", "approved"),
    Call("pipeline cancel", "{run}", "cancelled"),
    Call("pipeline run", "{pipeline} {line}", "waiting"),
    Call("pipeline status", "", "cancelled"),
    Call("review", "--json", '"complete": true'),
    Call("mcp", "", ""),
    Call("supervise", "{socket} {home}", ""),
    Call("relay status", "", "shop"),
    Call("relay search", "請求書", "請求書を"),
    Call("relay timeline", "", "2026-01-01"),
    Call("relay note", "{line}", "(?i)note"),
    Call("relay handoff", "codex --note {line}", "HANDOFF.md"),
    Call("relay export", "{new_file}", r"\.json"),
    Call("relay import", "{export} --mode merge", "(?i)merged"),
]

QUESTION, TOPIC = {"ai": "codex", "question": "{line}"}, {"ai": "codex", "topic": "{line}"}
TOOLS = [
    Call("collab_switch_project", {"project_path": "{project}"}, "shop"),
    Call("collab_current_project", {}, "project"),
    Call("collab_list_projects", {}, "project"),
    Call("collab_set_task", {"title": "{line}"}, r"task-\d"),
    Call("collab_record_file", {"file_path": "{new_file}"}, r"\.json"),
    Call("collab_complete_task", {}, r"task-\d", before="working"),
    Call("collab_add_note", {"message": "{line}"}, "(?i)note"),
    Call("collab_record_decision", {"title": "{line}", "content": "{line}"}, "(?i)decision"),
    Call("collab_change_mode", {"mode": "review"}, "(?i)review"),
    Call("collab_add_pending_task", {"title": "{line}"}, r"pending-\d"),
    Call("collab_close_pending_task", {"task_id": "{pending}"}, r"pending-\d"),
    Call("collab_record_issue", {"message": "{line}"}, r"issue-\d"),
    Call("collab_update_issue", {"issue_id": "{issue}", "severity": "P0"}, "P0"),
    Call("collab_resolve_issue", {"issue_id": "{issue}"}, r"issue-\d"),
    Call("collab_list_resolved", {}, r"issue-\d"),
    Call("collab_status", {}, "shop"),
    Call("collab_summary", {}, "shop"),
    Call("collab_timeline", {}, r"issue-\d"),
    Call("collab_search", {"query": "請求書"}, "請求書を"),
    Call("collab_generate_handoff", {"to_ai": "codex"}, "HANDOFF.md"),
    Call("collab_checkpoint", {"message": "{line}"}, "HANDOFF.md"),
    Call("collab_set_handoff_template", {"preset": "full"}, "full"),
    Call("collab_consult", QUESTION, SOUND),
    Call("collab_discuss", TOPIC, SOUND),
    Call("collab_request_review", {"ai": "codex"}, SOUND),
    Call("collab_consult_async", QUESTION, JOB),
    Call("collab_discuss_async", TOPIC, JOB),
    Call("collab_request_review_async", {"ai": "codex"}, JOB),
    Call("collab_ai_job_status", {"job_id": "{job}"}, r"\[succeeded\]"),
    Call("collab_ai_job_list", {}, r"\[succeeded\]"),
    Call("collab_ai_job_cancel", {"job_id": "{stalled_job}"}, "Cancelled"),
    Call("review_start", {}, JOB),
    Call("review_status", {"job_id": "{job}"}, r"\[succeeded\]"),
    Call("review_cancel", {"job_id": "{stalled_job}"}, "Cancelled"),
    Call("collab_setup_cli", {"ai": "codex", "command": "codex"}, "CODEX"),
    Call("collab_export_state", {"output_path": "{new_file}", "include_sessions": True}, r"\.json"),
    Call("collab_import_state", {"input_path": "{export}", "mode": "merge"}, "(?i)merged"),
    Call("collab_version", {}, r"\d\.\d"),
    Call("collab_doctor", {}, "ERR 0"),
    Call("collab_encoding_report", {}, "(?i)utf-8"),
    Call("collab_cleanup_history", {"keep_notes": 5}, "→ 5", before="memory"),
    Call("collab_cleanup_sessions", {"keep_per_ai": 1}, r"\d", before="memory"),
    Call("tmux_list_sessions", {}, "project"),
    Call("tmux_list_panes", {}, "worker-1"),
    Call("tmux_pane_tail", {"target": "codex"}, "practice agent"),
    Call("tmux_pane_is_busy", {"target": "codex"}, "idle"),
    Call("tmux_send_message", {"target": "codex", "message": "{text}"}, SENT),
    Call("tmux_broadcast", {"message": "{line}"}, SENT),
    Call(
        "handoff_send",
        {"to": "codex", "source": "asana", "kind": "reply", "task_id": 1, "note": "{text}"},
        SENT,
    ),
    Call("team_status", {}, '"queued"'),
    Call("team_report", {"status": "Working", "detail": "{line}"}, SENT),
    Call("dev_issue_create", {"title": "{line}", "body": "{text}", "to": "worker"}, "queued"),
    Call("dev_issue_list", {}, '"id"'),
    Call("dev_issue_sync", {}, "exported", before="one_unsynced"),
    Call("github_get_issue", {"number": 1}, '"comments"'),
    Call("github_create_pr", {"branch": "feature/x", "title": "{line}", "body": "{text}"}, "pull/9"),
    Call("pipeline_status", {}, '"runs"'),
]

API = [
    Call("connect", {}, "Bridge"),
    Call("send, a line", {"target": "codex", "text": "{line}"}, "'sent'"),
    Call("send", {"target": "codex", "text": "{text}"}, "'sent'"),
    Call("send, to be held", {"target": "worker-1", "text": "{line}"}, "'deferred'"),
    Call("broadcast", {"text": "{line}"}, "'sent'"),
    Call(
        "handoff",
        {"to": "codex", "kind": "reply", "anchor": Anchor("asana", task_id="1"), "note": "{text}"},
        "'sent'",
    ),
]

# These come last, since they end the work in progress.
RESTARTS = [
    Call("team recover", "", "codex: started afresh", before="vanished"),
    Call("team down", "", "is down", before="up"),
    Call("team up", "--no-attach", "started=claude", before="down"),
]
