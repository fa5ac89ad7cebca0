"""`setup` and `completion`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from mozyo_bridge.cli import app
from mozyo_bridge.host import paths
from mozyo_bridge.setup.homes import Scope
from mozyo_bridge.setup.install import set_up


def setup(
    *,
    scope: Annotated[Scope, Parameter(env_var="MOZYO_BRIDGE_CLAUDE_SCOPE")] = "global",
    repo: Annotated[str | None, Parameter(alias="--target")] = None,
    home: str | None = None,
    dry_run: bool = False,
    undo: bool = False,
) -> None:
    """Install the rules, the skills for both agents, and their permission to send without a prompt.

    ```
    mozyo setup --dry-run
    mozyo setup --scope project
    ```

    Parameters
    ----------
    scope
        For all your projects, or in this one's folder.
    repo
        The project, for `--scope project`.
    home
        In place of MOZYO_BRIDGE_HOME.
    dry_run
        Only say what would change.
    undo
        Remove it all again.
    """
    lines = set_up(paths.Home(home), scope, paths.repo_root(repo), undo=undo, dry_run=dry_run)
    print("\n".join(lines) or ("setup: nothing to undo" if undo else "setup: already up to date"))
    if lines and not dry_run:
        print("Agents that are running see this after a restart.")


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a shell's completion script. Making it takes a second, so save it to a file.

    ```
    mozyo completion bash > ~/.local/share/bash-completion/completions/mozyo
    ```

    Parameters
    ----------
    shell
        The shell to complete in.
    """
    print(app.build().generate_completion(prog_name="mozyo", shell=shell))
    if shell == "zsh":  # That only defines a function, and zsh knows to call it only from a file of its name.
        print('compdef _cyclopts_mozyo mozyo\n[[ $funcstack[1] != _mozyo ]] || _cyclopts_mozyo "$@"')
