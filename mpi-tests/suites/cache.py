"""Where the suites are kept, outside the checkout, and how they are fetched."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nemesia/suites"


def call(*command: str | Path, cwd: Path | None = None, **environment: str) -> str:
    """Runs a step of an installation, and shows its output only if it fails."""
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, errors="replace")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keeps other runners out of one entry of the cache."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The folder `name`, which `fill` fills once. An interrupted attempt is thrown away."""
    folder = CACHE / name
    with locked(name):
        if not (folder / ".complete").exists():
            print(f"Installing {name} in {CACHE}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / ".complete").touch()
    return folder


def apt_get(folder: Path, *arguments: str) -> None:
    """Runs apt-get in `folder` on a private copy of Debian's lists, so it needs no root and changes nothing."""
    state = folder / "apt"
    (state / "partial").mkdir(parents=True)
    entry = "$(REPO_URI) $(RELEASE) main"
    mirrors = call("apt-get", "indextargets", "--no-release-info", "--format", entry, "Identifier: Packages")
    debian = sorted({line for line in mirrors.splitlines() if "/debian" in line})
    (folder / "sources.list").write_text("".join(f"deb {line}\ndeb-src {line}\n" for line in debian))
    options = {"Etc::SourceList": folder / "sources.list", "Etc::SourceParts": "-", "State::Lists": state}
    private = [f"-oDir::{name}={value}" for name, value in {**options, "Cache": state}.items()]
    call("apt-get", *private, "update")
    call("apt-get", *private, *arguments, cwd=folder)
    shutil.rmtree(state)
