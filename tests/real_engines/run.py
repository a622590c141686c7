#!/usr/bin/env python3
"""Takes real engines through launch, receipt and compaction, against a scripted model.

Each engine is installed from npm, and then runs with loopback as its only network, an empty home and
environment, and a made-up key. Needs Linux, npm, git, and root or user namespaces.
"""

import argparse
import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from checks import CHECKS
from engines import ENGINES, Engine
from machine import Failure, Machine
from model import Model

REPOSITORY = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target"))
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def install(engine: Engine, folder: Path, version: str) -> Path:
    """Gives the folder that holds the engine's program."""
    prefix = folder / engine.name
    npm = ["npm", "install", "--prefix", str(prefix), "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run(
        [*npm, f"{engine.package}@{version}", *engine.needs], check=True, stdout=subprocess.DEVNULL
    )
    return prefix / "node_modules/.bin"


def run_isolated(engine: Engine, checks: list[str], folders: list[Path]) -> bool:
    """Runs this script again in namespaces of its own. Every process in them ends with it."""
    user = [] if os.geteuid() == 0 else ["--map-root-user"]
    unshare = ["unshare", *user, "--net", "--pid", "--kill-child", "--mount-proc"]
    # The shell is process 1, which has to reap orphans.
    init = ["env", "-i", "PATH=/usr/bin:/bin", "sh", "-c", '"$@"; exit', "init"]
    options = [f"--check={check}" for check in checks] + [
        f"--inside={folder}" for folder in folders
    ]
    script = [sys.executable, "-B", __file__, engine.name, *options]
    return subprocess.run([*unshare, *init, *script], check=False).returncode == 0


def run_checks(engine: Engine, names: list[str], folders: list[Path]) -> bool:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    passed = True
    for check in (check for check in CHECKS if not names or check.__name__ in names):
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
            machine, model = Machine(Path(root), folders), Model(engine.api)
            engine.configure(machine, model.url)
            version = machine.run(engine.name, "--version").strip()
            try:
                check(engine, machine, model)
                print(f"ok      {engine.name} {check.__name__} ({version})", flush=True)
            except (Failure, subprocess.TimeoutExpired) as failure:
                print(f"FAILED  {engine.name} {check.__name__} ({version}): {failure}")
                print(machine.output[-4000:], flush=True)
                passed = False
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="+", choices=ENGINES)
    parser.add_argument(
        "--latest", action="store_true", help="try the newest versions, not the pinned ones"
    )
    parser.add_argument(
        "--check", action="append", default=[], choices=[check.__name__ for check in CHECKS]
    )
    parser.add_argument(
        "--noloss", type=Path, default=TARGET / "debug/noloss", help="the program to test"
    )
    parser.add_argument(
        "--install-in", type=Path, default=TARGET / "real-engines", metavar="FOLDER"
    )
    parser.add_argument("--inside", action="append", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.inside:
        return int(not run_checks(ENGINES[args.engines[0]], args.check, args.inside))
    node = shutil.which("node")
    if not node or not args.noloss.is_file():
        parser.error(f"this needs Node.js on PATH, and {args.noloss}, which `cargo build` makes")
    failures = 0
    for engine in (ENGINES[name] for name in args.engines):
        programs = install(
            engine, args.install_in.resolve(), "latest" if args.latest else engine.version
        )
        failures += not run_isolated(
            engine, args.check, [programs, args.noloss.resolve().parent, Path(node).parent]
        )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
