"""A throw-away home and project, in which programs run with nothing of the real environment."""

import fcntl
import json
import os
import re
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 180
# What a terminal answers when asked for its cursor's position and for its type.
TERMINAL_ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


class Failure(Exception):
    """A check did not hold."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Failure(problem)


def wait_until(holds: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.2)


class Machine:
    """`folders` are put on PATH. `output` collects what the programs printed."""

    def __init__(self, root: Path, folders: list[Path]) -> None:
        self.home = root / "home"
        self.project = root / "project"
        self.output = ""
        for folder in (self.home, self.project, root / "tmp"):
            folder.mkdir()
        self.environment = {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "PATH": os.pathsep.join([*map(str, folders), "/usr/bin", "/bin"]),
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
            "TMPDIR": str(root / "tmp"),
        }
        self.run("git", "init", "--quiet")

    def write(self, path: Path, content: str | dict[str, Any]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *command: str, stdin: str = "") -> str:
        done = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        self.output += f"$ {' '.join(command)}\n{done.stdout}{done.stderr}"
        require(done.returncode == 0, f"`{' '.join(command)}` exited with {done.returncode}")
        return done.stdout

    def noloss(self, *args: str) -> Any:
        return json.loads(self.run("noloss", "--json", *args))

    @contextmanager
    def on_terminal(self, *command: str) -> Iterator[None]:
        """Runs a command on a terminal of its own, and ends it after the block."""
        screen, device = os.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=self.project,
            env=self.environment,
            stdin=device,
            stdout=device,
            stderr=device,
        )
        os.close(device)
        threading.Thread(target=self._be_terminal, args=[screen], daemon=True).start()
        try:
            yield
            require(process.poll() is None, "the interface did not stay open")
        finally:
            process.terminate()
            process.wait(PATIENCE_SECONDS)

    def _be_terminal(self, screen: int) -> None:
        with suppress(OSError), open(screen, "r+b", buffering=0) as stream:
            while shown := stream.read(1 << 16):
                for question, answer in TERMINAL_ANSWERS.items():
                    stream.write(answer * shown.count(question))
                self.output += re.sub(
                    r"(\x1b\[[0-?]*[ -/]*[@-~]| )+", " ", shown.decode(errors="replace")
                )


@contextmanager
def command_lines() -> Iterator[set[bytes]]:
    """Collects the arguments of every process that is seen during the block."""
    seen: set[bytes] = set()
    done = threading.Event()

    def look() -> None:
        while not done.wait(0.02):
            for path in Path("/proc").glob("[0-9]*/cmdline"):
                with suppress(OSError):
                    seen.add(path.read_bytes())

    thread = threading.Thread(target=look)
    thread.start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()
