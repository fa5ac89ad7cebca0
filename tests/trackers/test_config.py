import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mozyo_bridge.core.config import Asana, Config, Redmine
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import trackers


def test_the_environment_wins_but_cannot_redirect_the_files_key():
    file = Redmine("https://a.test/r/", " key ")
    assert file.under({"REDMINE_URL": "https://a.test/r"}) == Redmine("https://a.test/r", "key")
    assert file.under({"REDMINE_API_KEY": "other"}) == Redmine("https://a.test/r", "other")
    assert file.under({"REDMINE_URL": "https://b.test", "REDMINE_API_KEY": "k"}).url == "https://b.test"
    with pytest.raises(MozyoError, match="REDMINE_API_KEY"):
        file.under({"REDMINE_URL": "https://b.test"})


@pytest.mark.parametrize(
    "text, cause",
    [
        ('[redmine]\napikey = "hush"', "apikey"),
        ("[redmine]\napi_key = hush", "line 2"),
        ('[redmine]\napi_key = "hush"', "REDMINE_URL"),
        ('[redmine]\nurl = "a.test"\napi_key = "hush"', "https://"),
        ('[redmine]\nurl = "http://127.0.0.1"\napi_key = "hush\\nx"', "copy it again"),
    ],
)
async def test_a_mistake_is_named_and_its_token_is_not(settings, text, cause):
    settings.write_text(text)
    health = await trackers.health("redmine")
    assert health.status == "error" and cause in health.detail and "hush" not in health.detail
    assert str(settings) in health.remedy


def test_health_with_nothing_configured(world):
    (world.bin / "gh").write_text("#!/bin/sh\ntouch ran\n")
    (world.bin / "gh").chmod(0o755)
    code = (
        "import sys, trio; from mozyo_bridge.host.trackers import health;"
        "print(*(trio.run(health, each).status for each in sys.argv[1:]), 'httpx2' in sys.modules)"
    )
    done = world.run(sys.executable, "-c", code, "redmine", "asana", "github")
    assert done.stdout == "skipped skipped skipped False\n"
    assert not (world.project / "ran").exists()


@settings(derandomize=True, max_examples=50, database=None, deadline=None)
@given(st.text("abc012/:.*+\\", min_size=8), st.integers(0, 40))
def test_a_token_is_redacted_wherever_it_wraps(token, at):
    screen = f"<{token[:at]}\n  {token[at:]}>"
    assert "".join(Config(asana=Asana(token=token)).redact(screen, {}).split()) == "<[redacted]>"
