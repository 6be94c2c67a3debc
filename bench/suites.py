"""What is measured. The cases are in cases.c and programs.py; a target is a ratio of our figure to the best peer's."""

from dataclasses import dataclass

STARTUP = "startup-ms"
IMB = "imb-"
PROGRAMS = ("lammps-ms", "hpcc-ms")
ONE_SIDED = ("put-8", "put-1048576", "get-1048576", "busy-put-us")
# MPICH spins while it waits, and takes a thousand times as long where ranks outnumber cores.
YIELDING_PEERS = ("Open MPI", "Intel MPI")


@dataclass(frozen=True)
class Suite:
    targets: dict[str, float]
    ranks: int = 2
    network: bool = False
    bound: bool = True
    """Whether each rank has a core to itself."""
    placed: bool = True
    """Whether samples are kept apart by how near the two cores were."""
    peers: tuple[str, ...] = ("MPICH 5", "MPICH 4", "Open MPI", "Intel MPI")


def no_slower(*cases: str) -> dict[str, float]:
    return dict.fromkeys(cases, 1.0)


SUITES = {
    "shm": Suite(
        {"pingpong-8": 0.65, "pingpong-1024": 0.9, "pingpong-65536": 1.0, "pingpong-1048576": 1.0}
        | {"pingpong-16777216": 0.95, "shifted-1048576": 1.0, "stream-8": 0.6, "strided-65536": 0.8}
        | {"exchange-256": 0.75, "exchange-8192": 0.8, "exchange-65536": 1.0}
        | {"exchange-524288": 0.95, "exchange-4194304": 0.95}
        | {"deep-posted": 0.05, "deep-unexpected": 0.05, "deep-wildcard": 0.05}
        | {"allreduce-8": 0.65, "allreduce-1048576": 0.9}
    ),
    "tcp": Suite(
        {"pingpong-8": 1.15, "pingpong-65536": 0.9, "pingpong-1048576": 1.0, "stream-8": 0.2}
        | {"exchange-256": 1.0, "exchange-65536": 0.9, "exchange-1048576": 1.0}
        | {"burst-delay-us": 3.0, "idle-cpu": 0.05},
        network=True,
    ),
    "crowded": Suite(
        {"allreduce-8": 0.8, "allreduce-262144": 0.9, "alltoall-1024": 0.8, "exchange-8192": 0.9, "polled-8": 1.0},
        ranks=8,
        bound=False,
        peers=YIELDING_PEERS,
    ),
    "programs": Suite(no_slower(*PROGRAMS), peers=("Open MPI 4",)),
    "programs-crowded": Suite(no_slower(*PROGRAMS), ranks=6, bound=False, peers=("Open MPI 4",)),
    "footprint": Suite({"resident-mib": 0.5, "idle-cpu": 0.05, "flood-mib": 0.5, STARTUP: 0.3}),
    "rma": Suite(
        no_slower(*(f"{memory}{case}" for memory in ("", "lent-") for case in ONE_SIDED)),
        placed=False,
    ),
    "io": Suite({"file-64": 0.5, "file-4096": 0.8, "file-1048576": 1.0}),
    "io-memory": Suite(no_slower("file-of-32-mib", "file-of-320-mib"), placed=False),
    "sizes": Suite(no_slower(*(f"pingpong-{8 * 3**power}" for power in range(14)))),
    "depths": Suite(no_slower(*(f"deep-posted-{depth}" for depth in (4, 40, 400, 4096))), placed=False),
    "threads": Suite(no_slower("threads-1", "threads-2"), bound=False, placed=False),
    # The other peers spin while they wait, and need minutes for a job that is this crowded.
    "many": Suite(no_slower("allreduce-8", "alltoall-1024"), ranks=80, bound=False, peers=("Open MPI",)),
    # Intel's binary needs libmpi.so.12.
    "imb": Suite(no_slower(*(f"{IMB}{size}" for size in (8, 1024, 65536, 1048576))), peers=("MPICH 5", "Intel MPI")),
}
