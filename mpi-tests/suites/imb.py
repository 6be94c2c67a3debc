"""The Intel MPI Benchmarks, as the binaries that Intel publishes on PyPI. They check no data: running is the test."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from .cache import cached, call
from .case import Case, prints

# IMB-MT has no closing line, so the last row of its last benchmark stands for one.
FINISHED = prints(
    r"All processes entering MPI_Finalize|Benchmarking AllReduceMT[\s\S]*^ +800000 +\d",
    never=r"(?i)^.*(\berror\b|time-out).*$",
)


def fetch(root: Path) -> None:
    # Intel's own libmpi is left behind, so that it cannot be loaded by mistake.
    whole = root / "whole"
    packages = ["impi-rt==2021.18.1", "intel-openmp"]
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--ignore-installed", "--prefix", whole, *packages)
    for file in [*whole.rglob("IMB-*"), *whole.rglob("libiomp5.so")]:
        shutil.copy(file, root)
    shutil.rmtree(whole)


def cases(prefix: Path) -> Iterator[Case]:
    root = cached("imb", fetch)
    few = ["-iter", "10", "-time", "600"]
    for name, ranks, arguments in [
        ("MPI1", 4, few),
        ("NBC", 4, [*few, "-msglog", "0:18"]),
        ("P2P", 4, ["-iter", "10", "-pause", "0"]),
        ("MT", 2, ["-thread_level", "multiple", "-repeat", "20", "-count", "1,1000,100000"]),
        ("RMA", 3, [*few, "-msglog", "0:18"]),
    ]:
        environment = {"LD_LIBRARY_PATH": str(root), "OMP_NUM_THREADS": "2", "KMP_BLOCKTIME": "0"}
        command: list[str | Path] = [root / f"IMB-{name}", *arguments]
        yield Case(name, ranks, command, FINISHED, seconds=600, environment=environment)
