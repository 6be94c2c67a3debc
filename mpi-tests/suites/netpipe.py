"""NetPIPE's integrity check, from Debian's netpipe-mpich2, in each of its ways to send and receive."""

from collections.abc import Iterator
from pathlib import Path

from .case import Case, prints

# The last size shows that the run went all the way.
INTACT = prints(r"^ *\d+: +6291457 bytes .*Integrity check passed", never=r"Integrity check failed.*")
# Its -z is left out: it takes -1 for MPI_ANY_SOURCE, and hangs on MPICH too.
MODES = {"plain": [], "posted": ["-a"], "synchronous": ["-S"], "streaming": ["-s"]}


def cases(prefix: Path) -> Iterator[Case]:
    for name, flags in MODES.items():
        yield Case(name, 2, ["NPmpich2", "-i", "-n", "5", "-u", "8388608", *flags], INTACT)
