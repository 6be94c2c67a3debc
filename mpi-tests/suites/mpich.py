"""MPICH's C tests, from Debian's source package.

They are compiled against MPICH and bound lazily, so one build serves every Nemesia, and a call that is missing
fails only the tests that make it. The suite's own lists give the ranks and arguments.

With SUITE_ABI=openmpi4, openmpi5 or standard they are compiled against that MPI instead. Those that do not compile
then, and those that mpich-only.txt lists, are left out.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from .cache import apt_get, cached, call, locked
from .case import Case
from .peers import peer

FOLDERS = "attr coll comm datatype errhan ft group info init io mpi_t part pt2pt rma spawn topo".split()
FOLDERS += [f"errors/{name}" for name in "attr coll comm datatype faults group io pt2pt rma spawn topo".split()]
FOLDERS += [f"threads/{name}" for name in "coll comm init mpi_t part pt2pt rma spawn".split()]
# What the suite's configure script finds on Linux.
FEATURES = """
    DOUBLE__COMPLEX FLOAT__COMPLEX GETRUSAGE LONG_DOUBLE LONG_DOUBLE__COMPLEX LONG_LONG MEMORY_H MPI_WIN_CREATE
    PTHREAD_H STDARG_H STDINT_H STDLIB_H STRDUP STRING_H SYS_RESOURCE_H SYS_TIME_H UNISTD_H USLEEP _BOOL LIMITS_H
    MPI_INTEGER16
""".split()
DEFINITIONS = {f"HAVE_{feature}": "1" for feature in FEATURES} | {
    # Without it the suite's thread barrier spins, which takes minutes where threads far outnumber cores.
    "HAVE_PTHREAD_BARRIER_INIT": "1",
    "POINTERINT_t": "long",
    "SIZEOF_INT": "4",
    "SIZEOF_LONG": "8",
    "SIZEOF_LONG_LONG": "8",
    "SIZEOF_MPI_OFFSET": "8",
    "SIZEOF_VOID_P": "8",
    "STDC_HEADERS": "1",
    "THREAD_PACKAGE_NAME": "THREAD_PACKAGE_POSIX",
    "USE_LONG_DOUBLE_COMPLEX": "1",
}
# It gives the root room for one item from each rank but asks for more, so it overruns its heap and passes only by luck.
UNSOUND = "ft/gather"
SLOW = Path(__file__).with_name("mpich-slow.txt")
MPICH_ONLY = Path(__file__).with_name("mpich-only.txt")
ABI = os.environ.get("SUITE_ABI", "").strip().lower() or "mpich4"
if ABI.startswith("openmpi"):
    del DEFINITIONS["HAVE_MPI_INTEGER16"]
BUILD = "mpich" if ABI == "mpich4" else f"mpich-for-{ABI}"


@cache
def compiler(root: Path) -> list[str]:
    flags = peer(ABI).compile_flags() + ([] if ABI == "mpich4" else ["-DUSE_STRICT_MPI"])
    return ["cc", "-O0", "-w", "-pthread", f"-I{root}/include", f"-I{root}/dtpools/include", *flags]


def fetch(root: Path) -> None:
    apt_get(root, "source", "--download-only", "mpich")
    call("tar", "xf", *root.glob("mpich_*.orig.tar.*"), "--strip-components=3", "--wildcards", "*/test/mpi", cwd=root)
    for header in "include/mpitestconf.h", "dtpools/dtpoolsconf.h":
        (root / header).write_text("".join(f"#define {name} {value}\n" for name, value in DEFINITIONS.items()))
    call("bash", "maint/gentests_dtp.sh", "--with-dtpools-datatypes=MPI_INT,MPI_INT:4+MPI_DOUBLE:8", cwd=root)
    shared = ["mtest.c", "mtest_common.c", "dtypes.c", *map(str, root.glob("dtpools/src/*.c"))]
    for kind, flags in ("single", []), ("thread", ["-DMTEST_USE_THREAD"]):
        call(*compiler(root), "-c", f"mtest_{kind}.c", *flags, cwd=root / "util")
    call(*compiler(root), "-O2", "-c", *shared, cwd=root / "util")
    call("ar", "rcs", "libmtest.a", *(Path(source).stem + ".o" for source in shared), cwd=root / "util")


def says_no_errors(status: int, output: str) -> str | None:
    if status:
        return f"exit status {status}"
    lines = [line.strip().lower() for line in output.splitlines() if line.strip()]
    return None if set(lines) - {"test passed"} == {"no errors"} else "printed something other than 'No Errors'"


def ends_in_failure(status: int, output: str) -> str | None:
    # These statuses are the launcher's or the loader's: the program never ran.
    return f"exit status {status}, where the program should have failed" if status in (0, 125, 127) else None


def survivors_say_no_errors(status: int, output: str) -> str | None:
    if failure := ends_in_failure(status, output):
        return failure
    if re.search(r"Found \d+ errors", output):
        return "a survivor found errors"
    return None if re.search(r"^\s*No Errors\s*$", output, re.MULTILINE | re.IGNORECASE) else "no 'No Errors'"


def listed(folder: Path) -> Iterator[tuple[str, ...]]:
    """The distinct lines of a folder's lists, without the settings of MPICH's own internals."""
    text = "\n".join(file.read_text() for file in sorted(folder.glob("testlist*")) if file.suffix != ".gpu")
    lines = (re.sub(r"#.*|@\w+@|env=MPIR_CVAR\S+|xfail=\S+", "", line).split() for line in text.splitlines())
    yield from dict.fromkeys(tuple(words) for words in lines if words)


def parse(root: Path, folder: str, name: str, ranks: str = "2", *words: str) -> Case:
    pairs = [word.partition("=")[::2] for word in words]
    options = dict(pairs)
    judges = {None: says_no_errors, "TestStatusNoErrors": survivors_say_no_errors}
    case = Case(
        f"{folder}/{name}",
        int(ranks),
        [root / folder / name, *(value for key, value in pairs if key == "arg")],
        judges.get(options.get("resultTest"), ends_in_failure),
        seconds=max(180, int(options.get("timeLimit", 0))),
        gigabytes=float(options.get("mem", 0)),
        launcher_options=[value for key, value in pairs if key == "mpiexecarg"],
    )
    if folder.endswith("spawn"):
        # Without room in the universe these programs skip their tests. Each spawns itself from its working folder.
        # Their names stay in that folder too, and they wait for a port that never accepts as long as they are told to.
        environment = {"MPIEXEC_UNIVERSE_SIZE": "64", "XDG_STATE_HOME": "."}
        environment |= {"NEMESIA_CONNECT_TIMEOUT": "3"} if name.startswith("connect_timeout") else {}
        return replace(case, environment=environment, inputs=[root / case.program])
    # This program hangs on purpose, to see that the launcher ends it.
    return replace(case, environment={"MPIEXEC_TIMEOUT": "3"}) if case.program == "init/timeout" else case


def cases(prefix: Path) -> Iterator[Case]:
    root = cached(BUILD, fetch)
    slow = re.sub(r"#.*", "", SLOW.read_text()).split()
    found = [parse(root, folder, *line) for folder in FOLDERS for line in listed(root / folder)]
    found = [case for case in found if case.program != UNSOUND]
    totals, seen = Counter(case.program for case in found), Counter[str]()
    for case in found:
        seen[case.program] += 1
        case = replace(case, variant=str(seen[case.program]) if totals[case.program] > 1 else "")
        yield replace(case, in_ci=seen[case.program] == 1 and not case.gigabytes and not any(map(case.matches, slow)))


def compile_one(root: Path, program: Path) -> None:
    makefile = (program.parent / "Makefile.am").read_text()

    def variable(name: str) -> list[str]:
        found = re.search(rf"^{program.name}_{name}\s*=(.*)", makefile, re.MULTILINE)
        return [word for word in found[1].split() if "$" not in word and not word.endswith(".h")] if found else []

    threaded = program.parent.parent.name == "threads"
    support = ["-DMTEST_USE_THREAD", f"{root}/util/mtest_thread.o"] if threaded else [f"{root}/util/mtest_single.o"]
    sources = variable("SOURCES") or [f"{program.name}.c"]
    link = [f"{root}/util/libmtest.a", *peer(ABI).link_flags(), "-lm", "-o", f"{program}.new"]
    # These spend their time in their own loops; the others, in the compiler.
    optimise = ["-O3"] if program.name.endswith("_huge") else []
    command = [*compiler(root), *optimise, *variable("CPPFLAGS"), *sources, *support, *link]
    done = subprocess.run(command, cwd=program.parent, capture_output=True, errors="replace")
    if done.returncode == 0:
        os.rename(f"{program}.new", program)
    elif ABI == "mpich4":
        # It is missing when its turn comes, and fails then.
        print(f"{program} does not compile:\n{done.stderr}", file=sys.stderr)
    else:
        Path(f"{program}.errors").write_text(done.stderr)


def build(selected: list[Case], prefix: Path) -> None:
    """Compiles the programs, and for another ABI takes out of `selected` those that are not for it."""
    root = cached(BUILD, fetch)
    programs = {root / case.program for case in selected}
    with locked(f"{BUILD}-build"), ThreadPoolExecutor(os.cpu_count()) as pool:
        if missing := [it for it in programs if not it.exists() and not Path(f"{it}.errors").exists()]:
            print(f"Compiling {len(missing)} of MPICH's tests", file=sys.stderr)
            list(pool.map(partial(compile_one, root), missing))
    if ABI != "mpich4":
        rows = [line.split() for line in MPICH_ONLY.read_text().splitlines() if line and not line.startswith("#")]
        unfit = [name for name, abis, *_ in rows if abis == "all" or ABI.startswith(abis)]
        compiled = [case for case in selected if (root / case.program).exists()]
        fit = [case for case in compiled if not any(map(case.matches, unfit))]
        print(f"{len(selected) - len(compiled)} cases do not compile for {ABI}: see the .errors files in {root}")
        print(f"{len(compiled) - len(fit)} are left out: see {MPICH_ONLY}")
        selected[:] = fit
