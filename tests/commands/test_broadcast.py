"""broadcast."""

from commands.checks import output, records, refusal, rows


def test_reaches_every_other_agent_of_the_session(world, mozyo, claude, codex, practice, open_dialog):
    tester, far = practice("tester"), practice("codex", session="other")
    shell = world.window("shell", "sh")
    open_dialog(codex)
    lines = sorted(row[:4] for row in rows(output(mozyo("broadcast", "rebase"))))
    assert lines == [["codex", codex.id, "deferred", "dialog"], ["tester", tester.id, "sent", "ok"]]
    assert [len(pane.prompts()) for pane in (tester, claude, codex, far)] == [1, 0, 0, 0]
    assert "rebase" not in shell.screen()


def test_named_receivers_get_one_copy_and_a_bad_name_stops_no_other(mozyo, codex):
    done = mozyo("broadcast", "hi", "--to", f"codex, typo,{codex.id}", "--json")
    assert done.returncode == 2
    outcomes = {outcome["receiver"]: outcome["reason"] for outcome in records(done.stdout)}
    assert (outcomes, len(codex.prompts())) == ({"codex": "ok", "typo": "target_unavailable"}, 1)


def test_refusals(world, mozyo):
    assert "no other pane" in refusal(mozyo("broadcast", "hi"))
    assert "names no one" in refusal(mozyo("broadcast", "hi", "--to", ""))
    assert "inside a tmux session" in refusal(world.mozyo("broadcast", "hi"))
    assert "1 MB" in refusal(mozyo("broadcast", "-", "--to", "claude", input="あ" * 400_000))
