"""`review`."""

import sys
from typing import Literal

from mozyo_bridge.cli import front
from mozyo_bridge.cli.flags import Json, Repo
from mozyo_bridge.core.review_plan import Plan
from mozyo_bridge.host import paths
from mozyo_bridge.review import report, run, session


async def review(
    *targets: str,
    focus: list[str] | None = None,
    json: Json = False,
    lang: Literal["en", "ja"] = "en",
    post: bool = False,
    fail_on: Literal["critical", "warning"] | None = None,
    resume: bool = False,
    dry_run: bool = False,
    timeout: float = session.TIMEOUT,
    repo: Repo = None,
) -> int:
    """Have Claude and Codex review a change apart, argue, and report what both agree on.

    Exits with 3 if a reviewer failed, so that the review is incomplete.

    ```
    mozyo review
    mozyo review 123 --post
    mozyo review v1.0..v1.1 --focus security,tests --fail-on warning
    ```

    Parameters
    ----------
    targets
        A pull request's number or URL, a branch, a commit range, or paths. By default, the current
        branch and uncommitted changes.
    focus
        The viewpoints, separated by commas. By default, three to five that suit the change.
    lang
        The report's language.
    post
        Comment on the pull request, if the review is complete.
    fail_on
        Exit with 1 if an agreed finding is this grave, or graver.
    resume
        Use the answers that an earlier review of the same change got.
    dry_run
        Print the plan, and ask no model.
    timeout
        The seconds that each answer may take.
    """
    request = run.Request(paths.repo_root(repo), targets, focus or (), lang, resume, timeout, post)
    if dry_run:
        _show_plan(await run.plan(request), json)
        return 0

    def show(done: run.Reviewed) -> None:
        if json:
            front.print_json(report.as_json(done.result), pretty=True)
        else:
            print(done.markdown.rstrip(), flush=True)

    done = await run.review(request, show)
    if done.comment:
        print(f"posted: {done.comment}", file=sys.stderr)
    if not done.result.complete:
        state = "incomplete, and was not posted" if post else "incomplete"
        print(f"error: the review is {state}; mend what the report names, then add --resume", file=sys.stderr)
        return 3
    return int(bool(fail_on and done.result.reaches(fail_on)))


def _show_plan(plan: Plan, json: bool) -> None:
    keys = ("changed_lines", "files", "viewpoints", "codex_reviewers", "reasoning", "skipped")
    summary = {key: getattr(plan, key) for key in keys} | {"parts": len(plan.parts)}
    if json:
        front.print_json(summary, pretty=True)
        return
    for key, value in summary.items():
        front.print_row(key, "; ".join(value) if isinstance(value, list | tuple) else value)
