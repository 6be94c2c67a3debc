"""ScaLAPACK's testers, as Debian builds them for MPICH: Fortran programs that check their own residuals."""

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


def cases(prefix: Path) -> Iterator[Case]:
    (folder,) = cached("scalapack", fetch).glob("usr/lib/*/scalapack/mpich-tests")
    environment = {"LD_LIBRARY_PATH": str(folder.parents[1])}
    for tester in TESTERS:
        for precision in "sdcz":
            name, inputs = f"x{precision}{tester}", [folder / f"{tester.upper()}.dat"]
            in_ci = name in ("xdlu", "xdqr", "xdllt")
            yield Case(
                name, 4, [folder / name], ALL_PASSED, seconds=600, in_ci=in_ci, environment=environment, inputs=inputs
            )
