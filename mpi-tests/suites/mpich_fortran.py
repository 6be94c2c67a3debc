"""MPICH's tests of mpif.h, `use mpi` and `use mpi_f08`, from Debian's source package.

Our mpifort builds them. With SUITE_FORTRAN=mpich or open-mpi they are built for Debian's MPICH or Open MPI instead,
and so test the libraries that stand in for those.
"""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from . import mpich
from .cache import REPOSITORY, cached, call
from .case import Case
from .peers import peer

INTERFACES = ["f77", "f90", "f08"]
BUILDER = os.environ.get("SUITE_FORTRAN", "").strip().lower() or "own"
if BUILDER not in ("own", "mpich", "open-mpi"):
    sys.exit(f"SUITE_FORTRAN is {BUILDER!r}; choose from own, mpich, open-mpi")
PROGRAMS = REPOSITORY / "target/mpich-fortran" / BUILDER
IN_CI = "f77/attr/commattrf f77/io/fileerrf f90/attr/attrlangf90 f08/profile/profile1f90 f08/subarray/test14".split()
# These pass an array for a scalar or a scalar for an array, which Open MPI's modules refuse.
LAX_ARGUMENTS = "irsendf?? [ip]ssendf?? alltoallvf90 split_typef90 vw_inplacef90 nonblocking_inpf90".split()
# The tests that cannot be built for another MPI, or that want the library to have that MPI's version.
NOT_FOR = {
    "own": [],
    "mpich": ["baseenvf*", "f90/profile", "f77/rma/aintf"],
    "open-mpi": "baseenvf* infocrenvf* infogetstrf* pt2pt_largef08 f08/profile f08/subarray".split() + LAX_ARGUMENTS,
}
# What the suite's configure script finds for gfortran.
SETTINGS = {
    "F77_MPI_ADDRESS": "integer*8",
    "F77_MPI_OFFSET": "integer*8",
    "ALLOCMEMF": "allocmemf 1",
    "ALLOCMEMFC": "allocmemf90 1",
    "PERL": "/usr/bin/perl",
}


def configure(root: Path) -> None:
    source = cached("mpich", mpich.fetch)
    for folder in [*INTERFACES, "maint", "include", "util", *(f"errors/{name}" for name in INTERFACES)]:
        if (source / folder).exists():
            shutil.copytree(source / folder, root / folder)
    for template in [*root.rglob("*.h.in"), *root.rglob("testlist.in"), root / "maint/testmerge.in"]:
        if template.parent.name != "include":
            text = re.sub(r"@(\w+)@", lambda name: SETTINGS.get(name[1], ""), template.read_text())
            template.with_suffix("").write_text(text)
            template.unlink()
    # MPICH 4.0's mpif.h leaves two functions undeclared, so this test declares them. MPICH 5's has them, as ours does.
    addresses = root / "f77/rma/aintf.f"
    addresses.write_text(re.sub(r".*external :: MPI_Aint_.*\n", "", addresses.read_text()))
    # Since MPI 3 the module declares every call, so a profiler must rename the one that it replaces.
    profiler = root / "f90/profile/profile1f90.f90"
    renamed = re.sub(r"(subroutine (mpi_send|mpi_recv)\([^)]*\)\s*use mpi)", r"\1, unused => \2", profiler.read_text())
    profiler.write_text(renamed)
    # These take any version of MPI after 4 for an error.
    for test in root.glob("f*/init/baseenvf*"):
        test.write_text(test.read_text().replace("iv .gt. 4", "iv .gt. 5"))
    # Most tests of files are made from one template, and those of `use mpi` from those of mpif.h.
    for folder in "f77/io", "f08/io":
        merge = ["perl", "../../maint/testmerge", "-defn=../../maint/common.defn", "ioharness.defn", "ioharness.tlt"]
        call(*merge, cwd=root / folder)
    (root / "converted").mkdir()
    call("perl", "maint/f77tof90", "f77/io", "converted", cwd=root)
    for program in (root / "converted").glob("*write*.f90"):
        program.rename(root / "f90/io" / program.name)


def cases(prefix: Path) -> Iterator[Case]:
    root = cached("mpich-fortran", configure)
    folders = [folder for name in INTERFACES for folder in [*root.glob(f"{name}/*/"), *root.glob(f"errors/{name}/*/")]]
    for folder in sorted(folder for folder in folders if folder.is_dir()):
        lines = {line[0]: line for line in mpich.listed(folder)}
        for line in lines.values():
            case = mpich.parse(PROGRAMS, str(folder.relative_to(root)), *line)
            if not any(map(case.matches, NOT_FOR[BUILDER])):
                yield replace(case, in_ci=case.program in IN_CI)


@dataclass(frozen=True)
class Compilers:
    c: list[str]
    fortran: list[str]
    libraries: list[str]
    interface: Path
    """A file that changes when the programs have to be built again."""


def compilers(prefix: Path) -> Compilers:
    if BUILDER == "own":
        return Compilers([f"{prefix}/bin/mpicc"], [f"{prefix}/bin/mpifort"], [], prefix / "share/nemesia/modules.F90")
    if BUILDER == "mpich":
        return Compilers(["mpicc.mpich"], ["mpifort.mpich", "-O0"], [], Path(__file__))
    debian = peer("openmpi4")
    folder = debian.library.parent
    includes = [f"-I{path}" for path in [debian.include, *folder.glob("fortran/gfortran-mod-*/openmpi")]]
    libraries = [f"{folder}/libmpi_{name}.so.40" for name in ("usempif08", "usempi_ignore_tkr", "mpifh")]
    fortran = ["gfortran", "-fallow-argument-mismatch", *includes]
    return Compilers(["cc", *debian.compile_flags()], fortran, [*libraries, *debian.link_flags()], Path(__file__))


def compile_one(root: Path, tools: Compilers, support: Path, program: Path) -> None:
    folder = root / program.parent.relative_to(PROGRAMS)
    (interface,) = set(folder.relative_to(root).parts) & set(INTERFACES)
    listed = re.search(rf"^{program.name}_SOURCES\s*=(.*)", (folder / "Makefile.am").read_text(), re.MULTILINE)
    sources = [folder / name for name in listed[1].split()] if listed else list(folder.glob(f"{program.name}.[cf]*"))
    sources = [source if source.exists() else root / "f90" / folder.name / source.name for source in sources]
    # The folder keeps apart the modules of tests that are built side by side.
    scratch = program.with_suffix(".build")
    scratch.mkdir(parents=True, exist_ok=True)
    c_sources = [source for source in sources if source.suffix == ".c"]
    fortran = [source for source in sources if source.suffix != ".c"]
    steps: list[list[str | Path]] = [[*tools.c, *c_flags(root), "-c", source] for source in c_sources]
    objects: list[str | Path] = [f"{source.stem}.o" for source in c_sources]
    objects += [support / f"libmtest_{interface}.a", support / "libmtest_c.a"]
    flags = ["-w", "-fcray-pointer", f"-I{folder}", f"-I{folder}/../attr"]
    steps.append([*tools.fortran, *flags, *fortran, *objects, *tools.libraries, "-o", program])
    program.unlink(missing_ok=True)
    # A program that does not compile is missing when its turn comes, and fails then.
    for step in steps:
        if (done := subprocess.run(step, cwd=scratch, capture_output=True, errors="replace")).returncode:
            print(f"{program} does not compile:\n{done.stderr[-1000:]}", file=sys.stderr)
            break
    shutil.rmtree(scratch)


def c_flags(root: Path) -> list[str]:
    return ["-w", "-DF77_NAME_LOWER_USCORE", f"-I{root}/include", f"-I{cached('mpich', mpich.fetch)}/dtpools/include"]


def build(selected: Sequence[Case], prefix: Path) -> None:
    root, tools, support = cached("mpich-fortran", configure), compilers(prefix), PROGRAMS / "util"

    def is_stale(file: Path) -> bool:
        return not file.exists() or file.stat().st_mtime < tools.interface.stat().st_mtime

    stale = [program for case in selected if is_stale(program := PROGRAMS / case.program)]
    if stale and is_stale(support / "libmtest_c.a"):
        support.mkdir(parents=True, exist_ok=True)
        for name in INTERFACES:
            call(*tools.fortran, "-w", "-c", *root.glob(f"util/mtest_{name}.f*"), cwd=support)
            call("ar", "rcs", f"libmtest_{name}.a", f"mtest_{name}.o", cwd=support)
        parts = "mtest", "mtest_common", "mtest_single"
        call(*tools.c, *c_flags(root), "-c", *(root / f"util/{part}.c" for part in parts), cwd=support)
        call("ar", "rcs", "libmtest_c.a", *(f"{part}.o" for part in parts), cwd=support)
    if stale:
        print(f"Compiling {len(stale)} of MPICH's Fortran tests", file=sys.stderr)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(partial(compile_one, root, tools, support), stale))
