"""A git worktree and a branch for each team member that asks for one."""

from pathlib import Path

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.host import paths
from mozyo_bridge.host.git import Git


def folder(root: Path) -> Path:
    """Inside the project, so that an agent's trust in the project covers it."""
    return paths.inside(root, ".mozyo-bridge", "worktrees")


async def ensure(root: Path, path: Path) -> None:
    """Make the worktree unless it is there. Its branch starts from HEAD, or goes on where it was left."""
    git, branch = await Git.open(root), _branch(path)
    if not await git.commit("HEAD"):
        raise MozyoError(f"{path.name} needs a worktree, but {root} has no git commit; make one first")
    if path in await _listed(git):
        if path.is_dir():
            return
        await git.run("worktree", "remove", str(path))  # git remembers one whose folder was deleted.
    folder(root).mkdir(parents=True, exist_ok=True)
    paths.inside(folder(root), ".gitignore").write_text("*\n")
    start = [branch] if await git.commit(f"refs/heads/{branch}") else ["-b", branch]
    await git.run("worktree", "add", "--quiet", str(paths.inside(folder(root), path.name)), *start)


async def tidy(root: Path) -> dict[Path, str]:
    """Remove our worktrees that hold nothing of their own, and return the others with the reason."""
    if not folder(root).is_dir():
        return {}
    git, kept = await Git.open(root), {}
    for path in await _listed(git):
        if path.parent != folder(root) or not path.is_dir():
            continue
        try:
            if reason := await _unsaved(git, path):
                kept[path] = reason
            else:
                await git.run("worktree", "remove", str(path))
                await git.run("branch", "--delete", _branch(path), ok=(0, 1))
        except MozyoError as error:
            kept[path] = str(error)
    return kept


async def _unsaved(project: Git, path: Path) -> str | None:
    git = await Git.open(path)
    # git itself would remove ignored files, and an `.env` or a database may exist nowhere else.
    everything = ("--untracked-files=normal", "--ignored=matching", "--", ":!.mozyo-bridge/messages")
    if changes := await git.run("status", "--porcelain", *everything):
        ignored = all(line.startswith("!!") for line in changes.splitlines())
        return "it has files that git ignores" if ignored else "it has uncommitted changes"
    tips = filter(None, [await git.commit("HEAD"), await git.commit(f"refs/heads/{_branch(path)}")])
    if await project.run("rev-list", "--max-count=1", *tips, "--not", "HEAD", "--"):
        return "it has unmerged commits"
    return None


def _branch(path: Path) -> str:
    return f"mozyo/{path.name}"


async def _listed(git: Git) -> list[Path]:
    lines = (await git.run("worktree", "list", "--porcelain")).split("\n")
    return [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]
