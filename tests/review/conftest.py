"""A repository with a change to review."""

import pytest


@pytest.fixture
def branch():
    """`branch(world)` commits a base, then 200 lines of app.py on the branch `work`, and returns to main."""

    def make(world):
        def git(*args):
            world.run("git", "-c", "user.name=t", "-c", "user.email=t@example.com", *args).check_returncode()

        git("commit", "--allow-empty", "-m", "base")
        git("switch", "-c", "work")
        (world.project / "app.py").write_text("".join(f"value_{n} = {n}\n" for n in range(1, 201)))
        git("add", ".")
        git("commit", "-m", "Add values")
        git("switch", "main")
        return world

    return make
