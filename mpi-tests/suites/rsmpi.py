"""The examples of rsmpi, the Rust binding, from crates.io. They are built with MPICC alone, and assert as they go."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .cache import cached, call
from .case import Case, prints

VERSION = "0.8.2"
EXAMPLES = 58


def fetch(prefix: Path, root: Path) -> None:
    call("cargo", "new", "--vcs=none", "fetcher", cwd=root)
    call("cargo", "add", f"mpi@={VERSION}", cwd=root / "fetcher")
    packages = json.loads(call("cargo", "metadata", "--format-version=1", cwd=root / "fetcher"))["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == "mpi")
    source = shutil.copytree(Path(manifest).parent, root / "source")
    build = ["cargo", "build", "--examples", "--all-features", "--target-dir=target"]
    call(*build, cwd=source, MPICC=f"{prefix}/bin/mpicc", CARGO_PROFILE_DEV_DEBUG="false")
    (root / "bin").mkdir()
    for example in source.glob("examples/*.rs"):
        shutil.copy(source / "target/debug/examples" / example.stem, root / "bin")
    shutil.rmtree(source)


def cases(prefix: Path) -> Iterator[Case]:
    programs = sorted(cached(f"rsmpi-{VERSION}", partial(fetch, prefix)).glob("bin/*"))
    assert len(programs) == EXAMPLES, f"rsmpi {VERSION} has {EXAMPLES} examples, not {len(programs)}"
    for program in programs:
        for ranks in 2, 5:
            yield Case(program.name, ranks, [program], prints(""), variant=str(ranks), in_ci=ranks == 2)
