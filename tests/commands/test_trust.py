"""Which tmux config is loaded, and when a repository's own may be."""

import pytest
from commands.checks import output, refusal

from lab.terminal import terminal

pytestmark = pytest.mark.usefixtures("install")


def config(path, mark):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"set -g @loaded {mark}\n")
    return path


def loaded(world):
    return world.tmux("show", "-gqv", "@loaded")


def test_trust_is_given_per_content(world):
    own = config(world.project / ".tmux.conf", "repo")
    config(world.home / ".config/mozyo-bridge/tmux.conf", "user")
    started = world.mozyo(input="y\n")
    assert (started.returncode, loaded(world)) == (0, "user")
    assert "mozyo trust" in started.stderr

    assert output(world.mozyo("trust")) == f"trusted: {own}\n"
    assert output(world.mozyo("tmux-ui-config")) == f"loaded tmux config: {own}\n"
    assert loaded(world) == "repo"

    config(own, "edited")
    assert "not trusted" in world.mozyo().stderr
    assert loaded(world) == "user"


@pytest.mark.parametrize("answer, mark", [("y\n", "repo"), ("\n", "")])
def test_asks_on_a_terminal(world, answer, mark):
    config(world.project / ".tmux.conf", "repo")
    with terminal(world, "mozyo", "--no-attach") as person:
        person.wait_text("[y/N]")
        person.type(answer)
        person.wait_text("attach: ")
    assert loaded(world) == mark
    assert ("not trusted" in world.mozyo().stderr) == (not mark)


def test_ctrl_c_at_the_question_starts_nothing(world):
    config(world.project / ".tmux.conf", "repo")
    with terminal(world, "mozyo") as person:
        person.wait_text("[y/N]")
        person.type("\x03")
        assert person.process.wait(20) == 130
    assert not world.socket.exists()


def test_a_named_config_needs_no_trust_but_must_exist(world):
    assert "tmux config not found" in refusal(world.mozyo("--config-path", "typo.conf"))
    assert "tmux config not found" in refusal(world.mozyo("tmux-ui-config"))
    assert not world.socket.exists()
    output(world.mozyo("--config-path", config(world.project / "[a] #{b}*.conf;", "named")))
    assert loaded(world) == "named"


def test_a_config_with_an_error_is_reported_and_the_pair_still_starts(world):
    (broken := world.project / "broken.conf").write_text("no-such-command\n")
    started = world.mozyo("--config-path", broken)
    assert started.returncode == 0 and "no-such-command" in started.stderr
    assert "no-such-command" in refusal(world.mozyo("tmux-ui-config", "--path", broken))
