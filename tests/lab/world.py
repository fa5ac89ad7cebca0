"""A throwaway machine: a home, a project, an environment and a tmux server that nothing else shares."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from lab import agents
from lab.model import Model
from lab.pane import Pane

PYTHON_BIN = Path(sys.executable).parent

# Short enough for socket paths, outside any repository, and not writable from Codex's sandbox.
PARENT = "/var/tmp"


class World:
    """Use it in a `with` block. `real=True` adds `model` and the real agents."""

    def __init__(self, real=False):
        self._older_pids = set(psutil.pids())
        self.root = Path(tempfile.mkdtemp(prefix="lab-", dir=PARENT)).resolve()
        self.home, self.project, self.bin, tmp = (self.root / n for n in ("home", "project", "bin", "tmp"))
        self.socket = tmp / f"tmux-{os.getuid()}" / "default"
        for folder in (self.home, self.project, self.bin, tmp, self.socket.parent):
            folder.mkdir(mode=0o700)
        for name, program in {"tmux": os.environ.get("MOZYO_TEST_TMUX", "tmux"), "node": "node"}.items():
            if found := shutil.which(program):
                (self.bin / name).symlink_to(Path(found).absolute())
            elif name == "tmux":
                raise FileNotFoundError(f"cannot run {program}")
        folders = (PYTHON_BIN, Path("/usr/bin"), Path("/bin"))
        self.env = {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join(map(str, [self.bin, *map(self._without_agents, folders)])),
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "TMPDIR": str(tmp),
            "TMUX_TMPDIR": str(tmp),
        }
        # A login shell would otherwise take the machine's PATH from /etc/profile.
        (self.home / ".profile").write_text(f"export PATH={shlex.quote(self.env['PATH'])}\n")
        self.run("git", "init", "--quiet", "--initial-branch=main").check_returncode()
        self.model = Model() if real else None
        if real:
            agents.set_up(self)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # The folders go last: without its TMUX_TMPDIR, a straggler's tmux would use the person's own server.
        while processes := self.processes():
            for process in processes:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        if self.model:
            self.model.close()
        shutil.rmtree(self.root, ignore_errors=True)

    def processes(self):
        """The live processes that were started in this world, detached ones and the tmux server included."""
        found = []
        for pid in set(psutil.pids()) - self._older_pids:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                env = process.environ()
                if any(env.get(name) == self.env[name] for name in ("HOME", "TMUX_TMPDIR")):
                    found.append(process)
        return found

    def tmux(self, *args, input=None):
        done = self.run(self.bin / "tmux", "-u", "-S", self.socket, *args, input=input)
        if done.returncode:
            raise RuntimeError(f"tmux {args}: {done.stderr.strip()}")
        return done.stdout.removesuffix("\n")

    def pane(self, target):
        """The pane that a tmux target names, such as `%3` or `=work:codex`."""
        return Pane(self, self.tmux("display-message", "-p", "-t", target, "#{pane_id}"))

    def window(self, name, *argv, size=(120, 40), session="work", env=None):
        """Open a window that runs `argv`, or a shell."""
        width, height = size
        options = [
            "-d",
            "-P",
            "-F",
            "#{pane_id} #{pane_width}x#{pane_height}",
            "-n",
            name,
            "-c",
            self.project,
        ]
        if env:
            argv = ("env", *(f"{key}={value}" for key, value in env.items()), *(argv or ["bash"]))
        elif len(argv) == 1:
            argv = ("env", *argv)  # tmux would hand a single word to a shell
        if self.run("tmux", "has-session", "-t", f"={session}").returncode:
            create = ("new-session", "-s", session, "-x", width, "-y", height)
        else:
            target = ("-t", f"={session}:")
            create = ("set-option", *target, "default-size", f"{width}x{height}", ";", "new-window", *target)
        pane_id, got = self.tmux(*create, *options, *argv).split()
        if got != f"{width}x{height}":  # tmux 3.2 gives a session's first window the size of its client
            self.tmux("resize-window", "-t", pane_id, "-x", width, "-y", height)
        return Pane(self, pane_id)

    def agent(self, kind, *args, name=None, wait=True, **window):
        """Start the real `claude`, `codex` or `gemini` in a window, which is named after it by default."""
        if kind == "gemini" and not (self.bin / kind).exists():
            agents.add_gemini(self)
        pane = self.window(name or kind, kind, *agents.ARGUMENTS.get(kind, ()), *args, **window)
        if wait:
            pane.wait_ready()
        return pane

    def environment(self, sender=None):
        """The environment of a program that runs in the pane `sender`, or outside tmux."""
        if sender is None:
            return dict(self.env)
        server = sender.format("#{socket_path},#{pid},#{session_id}").replace(",$", ",")
        return self.env | {"TMUX": server, "TMUX_PANE": sender.id}

    def run(self, *argv, sender=None, input=None, env=None, cwd=None, timeout=60):
        """Run any program to its end, in the project."""
        options = self._options(sender, env, cwd) | {"input": input or "", "timeout": timeout}
        return subprocess.run(list(map(str, argv)), check=False, **options)

    def mozyo(self, *args, **options):
        return self.run(PYTHON_BIN / "mozyo", *args, **options)

    def spawn(self, *args, sender=None, env=None, cwd=None):
        """Like `mozyo`, but return the running process."""
        argv = [PYTHON_BIN / "mozyo", *map(str, args)]
        return subprocess.Popen(argv, stdin=subprocess.PIPE, **self._options(sender, env, cwd))

    def _options(self, sender, env, cwd):
        return {
            "cwd": cwd or self.project,
            "env": self.environment(sender) | {key: str(value) for key, value in (env or {}).items()},
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "encoding": "utf-8",
        }

    def _without_agents(self, folder):
        """`folder`, or a mirror of it if it holds an agent that belongs to this machine."""
        if not any((folder / kind).exists() for kind in agents.KINDS):
            return folder
        mirror = Path(tempfile.mkdtemp(dir=self.root))
        for program in folder.iterdir():
            if program.name not in agents.KINDS:
                (mirror / program.name).symlink_to(program)
        return mirror
