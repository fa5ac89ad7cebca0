"""From what the user named to a `Change`.

| Target                        | What is reviewed                                                          |
|-------------------------------|---------------------------------------------------------------------------|
| none                          | this branch since it left the default one, uncommitted and new files too  |
| `12`, `#12` or a URL          | the pull request, with its title and text                                 |
| a branch, tag or commit       | its commits since it left the default branch; `origin/` may be left out   |
| `A..B` or `A...B`             | what B added since it parted from A                                       |
| paths                         | as with none, in those paths only; a path without changes is read whole   |

A name that is both a branch and a path is the branch; write `./name` for the path. Files that git ignores
are never included, nor, with no target, the untracked files of the shared memory.
A pull request's diff comes from `gh`, or from git when GitHub refuses it for its size.

Reviewers read a temporary copy of the code, so the user may keep working. The user's files, index, stash
and branches are only read. No hook or filter runs to make the copy, and it holds no symlink.
"""

import os
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from mozyo_bridge.core.change import Change, FileDiff, parse_diff
from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host.git import MEMORY, Git
from mozyo_bridge.host.scratch import Repository, Scratch
from mozyo_bridge.review import pulls

_TARGETS = "give one pull request, branch or commit range, or any number of paths"


@asynccontextmanager
async def open_change(
    folder: Path, targets: Sequence[str], *, checkout: bool = True
) -> AsyncIterator[Change]:
    """`change.folder` lasts as long as the block, and stays empty without `checkout`."""
    if not all(target.strip() and "\0" not in target for target in targets):
        raise MozyoError(f"a target is blank or not text; {_TARGETS}")
    folder = folder.resolve()
    with tempfile.TemporaryDirectory(prefix="mozyo-review-") as name:
        place = Path(name).resolve()
        if len(targets) == 1 and (pull := pulls.named(targets[0])):
            change = await _pull_request(folder, pull, place, checkout)
        else:
            change = await _local(folder, targets, place)
        if not change.files:
            raise MozyoError(
                f"nothing to review: the diff is empty ({change.title}); "
                "for work that is already merged, give a commit range such as HEAD~1..HEAD"
            )
        if checkout:
            await Scratch(place).check_out(change.head)
        yield change


async def _pull_request(folder: Path, name: str, place: Path, checkout: bool) -> Change:
    pull, repository = await pulls.view(name, folder), None
    with suppress(MozyoError):  # A URL needs no clone.
        repository = await Repository.around(folder)
    scratch = await Scratch.create(place, repository if repository and repository.whole else None)
    base, head = pull.base_ref_name, pull.head_ref_oid
    if not (files := parse_diff(await pulls.diff(pull, folder))):
        tip = await pulls.base(pull)
        await scratch.fetch(pull.repository, [tip, head], history=True)
        files = parse_diff(await scratch.diff(await _parting(scratch.git, tip, head), head))
    elif checkout:
        await scratch.fetch(pull.repository, [head], history=False)
    root = repository.root if repository else folder
    return Change(pull.title, pull.body, base, head, root, scratch.folder, files, pull.url)


async def _local(folder: Path, targets: Sequence[str], place: Path) -> Change:
    repository = await Repository.around(folder)
    git, scratch = Git(repository.root), await Scratch.create(place, repository)
    if len(targets) == 1 and (ends := await _commits(git, targets[0].strip(), folder)):
        (base, head), title = ends, targets[0].strip()
        files = parse_diff(await scratch.diff(base, head))
    else:
        paths = [_path(repository.root, folder, target) for target in targets]
        base, head = await git.fork_point(), await scratch.snapshot(repository, () if paths else MEMORY)
        files = parse_diff(await scratch.diff(base, head, paths))
        if unchanged := _without_files(paths, files):
            files += parse_diff(await scratch.diff(await git.empty_tree(), head, unchanged))
        if unknown := _without_files(paths, files):
            raise MozyoError(
                f"{unknown[0]!r} is not a known branch, commit or path, or git ignores it; "
                f"check the spelling or run `git fetch`, and {_TARGETS}"
            )
        title = ", ".join(paths) or f"working tree since {base[:12]}"
    return Change(title, "", base, head, repository.root, scratch.folder, files)


async def _commits(git: Git, target: str, folder: Path) -> tuple[str, str] | None:
    """The base and the head, if the target is a branch or a range."""
    start, dots, end = target.partition("..." if "..." in target else "..")
    if not dots:
        head = await _commit(git, target)
        return (await git.fork_point(head), head) if head else None
    if os.path.lexists(folder / target):
        return None
    first, last = await _commit(git, start or "HEAD"), await _commit(git, end or "HEAD")
    if not (first and last):
        name = end if first else start
        raise MozyoError(f"{name!r} is not a known branch or commit; check the spelling or run `git fetch`")
    return await _parting(git, first, last), last


async def _commit(git: Git, name: str) -> str:
    return await git.commit(name) or await git.commit(f"refs/remotes/origin/{name}")


async def _parting(git: Git, first: str, last: str) -> str:
    if base := (await git.run("merge-base", "--", first, last, ok=(0, 1))).strip():
        return base
    raise MozyoError(
        f"{first[:12]} and {last[:12]} share no history; in a shallow clone, run `git fetch --unshallow`"
    )


def _path(root: Path, folder: Path, target: str) -> str:
    """From the top of the repository. A symlink stands for itself."""
    path = Path(os.path.normpath(folder / target))
    path = root if path.resolve() == root else path.parent.resolve() / path.name
    if not path.is_relative_to(root):
        raise MozyoError(f"{target!r} is outside the repository {root}; {_TARGETS} inside it")
    return path.relative_to(root).as_posix()


def _without_files(paths: Sequence[str], files: Sequence[FileDiff]) -> list[str]:
    covered = (
        {place for file in files for place in (Path(file.path), *Path(file.path).parents)} if paths else ()
    )
    return [path for path in paths if Path(path) not in covered]
