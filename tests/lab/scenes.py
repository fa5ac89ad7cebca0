"""The states that `record.py` puts the agents in. Each label says what was done, not what was read."""

import json
import threading

from lab.startup import start_up
from lab.steps import Approval, Fail, Question, Say, UsageLimit
from lab.take import Look

SHORT = "please check the failing test"
JAPANESE = "認証まわりの変更をレビューしてください。" * 3 + "よろしく 🙂"
LINES = "first line\n  second line, indented\nthird line"
WRAPPED = (
    "[mozyo:handoff:source=redmine:issue=120:journal=3405:kind=review_request:to=someone] The parser change "
    "is ready for review. Read the ticket before you do anything else, then answer there with your findings."
)
LONG = ["".join(f"word-{n:03} " for n in range(start, start + 70)) for start in (0, 70, 140)] + ["the end"]

EVERY_AGENT = [
    Look(),
    Look("200x40", size=(200, 40)),
    Look("40x12", size=(40, 12)),
    Look("no_color", env={"NO_COLOR": "1"}),
]
LOOKS = {
    "claude": [*EVERY_AGENT, Look("inline", env={"CLAUDE_CODE_NO_FLICKER": "0"})],
    "codex": [
        *EVERY_AGENT,
        Look("inline", args=("--no-alt-screen",)),
        Look("shaded", style="fg=#d0d0d0,bg=#101010"),
        Look("no_status_line", args=("-c", "tui.status_line=[]")),
    ],
}


def programme():
    """Every (agent, look, scene) to record."""
    own = {
        "claude": (claude_views, claude_vim, claude_settings, claude_placeholder, claude_retrying),
        "codex": (codex_views, codex_vim, codex_settings, start_up),
    }
    for agent, looks in LOOKS.items():
        for look in looks:
            yield from ((agent, look, scene) for scene in (composer, permission, question))
        for scene in (drafts, menus, trust, errors, usage_limit, *own[agent]):
            yield agent, Look(), scene
    for look in (
        Look(),
        Look("no_color", env={"NO_COLOR": "1"}),
        Look("true_color", env={"COLORTERM": "truecolor"}),
    ):
        yield "gemini", look, gemini_tour


def composer(take):
    pane = take.start()
    take.shot("idle", "idle")
    take.shot("draft", "draft", take.write(SHORT))
    pane.keys("Home")
    pane.wait(lambda: pane.format("#{cursor_x}") == "2")
    take.shot("draft_caret_home", "draft", SHORT)
    take.clear()
    take.shot("draft_wrapped", "draft", take.write(WRAPPED))
    take.clear()
    if take.look.size[0] <= 80:
        take.shot("draft_scrolled", "draft", take.write(*LONG))
        take.clear()
    take.turn()
    take.shot("idle_after_turn", "idle")
    pane.type("!")
    pane.wait(lambda: pane.cursor_line().startswith("!"))
    take.shot("shell_mode", "shell_mode")


def drafts(take):
    pane = take.start()
    for name, text in {"japanese": JAPANESE, "lines": LINES, "one_letter": "x"}.items():
        take.shot(f"draft_{name}", "draft", take.write(text))
        take.clear()
    take.shot("draft_like_a_dialog", "draft", take.write("1. Yes · esc to cancel · esc to interrupt"))
    take.clear()
    pane.paste("many words " * 100 + "and an end")
    label = take.either("[Pasted text #1]", "[Pasted Content 1110 chars]")
    take.shot("draft_collapsed", "draft", label, cue=label)
    take.clear()
    pane.type("!")
    pane.wait(lambda: pane.cursor_line().startswith("!"))
    take.shot("shell_mode_with_command", "shell_mode", take.write("ls -l"))


def permission(take):
    pane = take.start()
    release = take.hold(Approval)
    take.shot("busy", "busy")
    take.write("and then this")
    pane.keys(take.either("Enter", "Tab"))
    take.shot("busy_queued", "busy", cue="Queued")
    take.shot("busy_draft", "draft", take.write(SHORT))
    release.set()
    cue = take.either("Send or clear", "Yes, proceed")
    take.shot("permission_over_draft", "dialog", take.either(SHORT, None), cue)
    if take.agent == "claude":
        take.clear()
        take.shot("permission_in_a_moment", "dialog", cue="in a moment")
    pane = take.start()
    take.prompt("Make a file", Approval())
    take.shot("permission", "dialog", None, cue="1. Yes")


def question(take):
    pane = take.start()
    take.prompt("Ask me", Question())
    take.shot("question", "dialog", None, cue="1. Red")
    pane.paste("a note")
    take.shot("question_with_note", "dialog", None, cue=take.either("a note", "clear notes"))
    if not take.look.name:
        take.start()
        release = take.hold(Question)
        take.write(SHORT)
        release.set()
        take.shot("question_over_draft", "dialog", take.either(SHORT, None), cue="1. Red")


def menus(take):
    pane = take.start()
    pane.type("/")
    take.shot("slash_popup", "draft", "/", cue=take.either("/add-dir", "/model"))
    take.clear()
    pane.submit("/model")
    take.shot("model_picker", "dialog", None, cue=take.either("Select model", "Select Model"))


def trust(take):
    take.configure_claude(projects={})
    config = take.world.home / ".codex/config.toml"
    config.write_text(config.read_text().partition("[projects.")[0])
    take.start(wait=False)
    take.shot("trust", "dialog", None, cue="Trust this folder?")


def errors(take):
    for status in (401, 429, 500):
        take.start()
        take.prompt(f"Fail with {status}", Fail(status))
        take.shot(f"error_{status}", "idle", cue=take.either("∷", "■"))


def usage_limit(take):
    # Claude Code knows usage limits only on a subscription, which any token stands for here.
    take.start(env={"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "lab"})
    take.prompt("One more thing", UsageLimit())
    take.shot("usage_limit", "rate_limited", cue="hit your")
    take.turn()
    take.shot("usage_limit_over", "idle")


def claude_views(take):
    pane = take.start()
    take.turn()
    pane.keys("C-o")
    take.shot("transcript", "overlay", None, cue="detailed transcript")
    pane.keys("C-o")
    pane.wait_ready()
    pane.keys("C-r")
    take.shot("history_search", "overlay", None, cue="Filter history")
    take.start().submit("/status")
    take.shot("status", "overlay", None, cue="Version")


def claude_vim(take):
    take.configure_claude(editorMode="vim")
    pane = take.start()
    take.shot("vim_insert", "idle", cue="INSERT")
    pane.keys("Escape")
    pane.wait(lambda: "INSERT" not in pane.screen())
    take.shot("vim_normal", "idle")
    take.shot("vim_normal_draft", "draft", take.write(SHORT))


def claude_settings(take):
    take.start("--name", "reviewer")
    take.shot("named_session", "idle", cue="reviewer")
    take.shot("named_session_draft", "draft", take.write(SHORT))
    status_line = {"type": "command", "command": "printf '❯ main · 12%% used\\n──── second row'"}
    take.start("--settings", json.dumps({"statusLine": status_line}))
    take.shot("custom_status_line", "idle", cue="second row")
    take.hold(Say)
    take.shot("custom_status_line_busy", "busy")
    take.start("--permission-mode", "auto")
    take.shot("auto_mode", "idle", cue="auto mode")


def claude_placeholder(take):
    env = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "1"}
    take.start(env=env)
    take.shot("placeholder", "idle", cue='Try "')
    take.start(env=env | {"NO_COLOR": "1"})
    take.shot("placeholder-no_color", "idle", cue='Try "')


def claude_retrying(take):
    take.start()
    take.prompt("Keep trying", *[Fail(529)] * 9, Say())
    take.shot("error_retrying", "busy", cue="attempt")


def codex_views(take):
    take.start("--no-alt-screen").keys("C-t")  # on the alternate screen this key leaves the composer in place
    take.shot("transcript", "overlay", None, cue="q close")
    take.start().keys("C-r")
    take.shot("history_search", "overlay", None, cue="search")
    take.start().keys("F2")
    take.shot("warnings", "overlay", None, cue="esc dismiss")
    take.start().submit("/status")
    take.shot("status", "overlay", None, cue="Token usage")
    pane = take.pane = take.world.window("codex", "codex", size=take.look.size)  # this view needs the daemon
    pane.wait_ready(timeout=60)
    pane.keys("Left")
    take.shot("agents", "overlay", None, cue="esc back")


def codex_vim(take):
    pane = take.start()
    pane.submit("/vim")
    take.shot("vim_normal", "idle", cue="NORMAL")
    pane.keys("i")
    take.shot("vim_insert", "idle", cue="INSERT")
    take.write(SHORT)
    pane.keys("Escape")
    take.shot("vim_normal_draft", "draft", SHORT, cue="NORMAL")


def codex_settings(take):
    take.start("-c", 'tui.status_line=["context-remaining"]', "-c", 'tui.terminal_title=["run-state"]')
    take.turn()
    take.shot("custom_status_line", "idle", cue="Context")
    take.hold(Say)
    take.shot("custom_status_line_busy", "busy")
    take.start()
    take.turn("Say hello again")
    take.pane.submit("/rename reviewer")
    take.shot("named_session", "idle", cue="· reviewer")
    take.look = Look(size=(120, 40))
    take.start()
    take.shot("logo", "idle", cue="⣿⣿⣿")


def gemini_tour(take):
    pane = take.start()
    take.shot("idle", "idle")
    pane.type("!")
    take.shot("shell_mode", "shell_mode", cue="shell mode enabled")
    pane.keys("Escape")
    pane.wait_ready()
    release = threading.Event()
    take.model.on(LINES, Approval(after=release))
    take.shot("draft_lines", "draft", take.write(LINES))
    pane.keys("Enter")
    take.shot("busy", "busy", cue="esc to cancel")
    take.shot("draft_scrolled", "draft", take.write(SHORT, *(f"\nrow {n}" for n in range(10))))
    release.set()
    take.shot("permission", "dialog", None, cue="Allow once")
