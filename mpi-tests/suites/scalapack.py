"""ScaLAPACK's testers, as Debian builds them for MPICH: Fortran programs that check their own residuals."""

import re
from collections.abc import Iterator
from pathlib import Path

from .cache import apt_get, cached, call
from .case import Case, prints

# LU, QR, Cholesky, inversion, least squares and three reductions, each in four precisions.
TESTERS = ["lu", "qr", "llt", "inv", "ls", "hrd", "trd", "brd"]
ALL_PASSED = prints(
    r"^ *[1-9]\d* tests completed and passed residual checks",
    never=r"^ *[1-9]\d* tests completed and failed.*",
)


def fetch(root: Path) -> None:
    # Installing these would bring Open MPI too, and make its launcher the system's mpiexec.
    apt_get(root, "download", "scalapack-mpi-test", "scalapack-test-common", "libscalapack-mpich2.2")
    for package in root.glob("*.deb"):
        call("dpkg-deb", "--extract", package, root)
        package.unlink()


def without_condition_estimates(original: Path) -> Path:
    """ScaLAPACK 2.2's p?lacon branches on an uninitialised value, so on any MPI the ranks may part ways and hang."""
    copy = original.parent / "no-estimates" / original.name
    copy.parent.mkdir(exist_ok=True)
    copy.write_text(re.sub(r"^T(?=\s.*Test Cond\. Est\.)", "F", original.read_text(), flags=re.MULTILINE))
    return copy


def cases(prefix: Path) -> Iterator[Case]:
    (folder,) = cached("scalapack", fetch).glob("usr/lib/*/scalapack/mpich-tests")
    environment = {"LD_LIBRARY_PATH": str(folder.parents[1])}
    for tester in TESTERS:
        inputs = [without_condition_estimates(folder / f"{tester.upper()}.dat")]
        for precision in "sdcz":
            name = f"x{precision}{tester}"
            in_ci = name in ("xdlu", "xdqr", "xdllt")
            yield Case(
                name, 4, [folder / name], ALL_PASSED, seconds=600, in_ci=in_ci, environment=environment, inputs=inputs
            )
