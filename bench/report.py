"""Turns rows into the tables and plots of the manual, which marks where each goes with a pair of comments."""

import os
import platform
import re
from collections.abc import Callable
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .measure import ANY_PLACEMENT, REPOSITORY, Row
from .peers import OURS
from .suites import SUITES

PAGE = REPOSITORY / "docs/performance.md"
HEADLINES = {
    ("shm", "pingpong-8"): "8 bytes one way, shared memory",
    ("shm", "pingpong-1048576"): "1 MiB one way, shared memory",
    ("shm", "exchange-65536"): "halos of 64 KiB both ways, shared memory",
    ("shm", "deep-posted"): "a match in a queue 4,096 deep",
    ("tcp", "pingpong-8"): "8 bytes one way, TCP",
    ("crowded", "allreduce-8"): "allreduce of 8 bytes, 8 ranks on 2 cores",
    ("crowded", "allreduce-262144"): "allreduce of 256 KiB, 8 ranks on 2 cores",
    ("programs", "lammps-ms"): "LAMMPS on 2 ranks, against Open MPI 4",
    ("footprint", "resident-mib"): "resident memory",
}


def show(case: str, figure: float) -> str:
    for ending, unit in ("-mib", "MiB"), ("-cpu", "%"):
        if case.endswith(ending):
            return f"{figure:.1f} {unit}"
    nanoseconds = figure * {"us": 1e3, "ms": 1e6}.get(case.rpartition("-")[2], 1)
    units = (1e9, "s"), (1e6, "ms"), (1e3, "µs")
    scale, unit = next(((scale, unit) for scale, unit in units if nanoseconds >= 0.9995 * scale), (1, "ns"))
    return f"{nanoseconds / scale:.3g} {unit}"


def markdown(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def table(suite: str, cases: list[str], rows: list[Row]) -> str:
    names = [OURS, *SUITES[suite].peers]
    lines = [["case", *names, "ratio", "target"]]
    for case in cases:
        found = [row for row in rows if row.case == case]
        if not found:
            lines.append([case, *[""] * len(names), "", "no result"])
        for row in found:
            label = case if row.placement == ANY_PLACEMENT else f"{case}, {row.placement}"
            figures = [show(case, row.figures[name]) if name in row.figures else "failed" for name in names]
            verdict = f"{row.target:g}" + (" **missed**" if row.ratio > row.target else "")
            lines.append([label, *figures, f"{row.ratio:.2f}", verdict])
    return markdown(lines)


def replace(page: Path, marker: str, text: str) -> None:
    block = re.compile(rf"(<!-- bench: {marker} -->\n).*?(<!-- end -->)", re.DOTALL)
    changed, count = block.subn(lambda found: f"{found[1]}{text}\n{found[2]}", page.read_text())
    assert count == 1, f"{page} has no place for {marker}"
    page.write_text(changed)


def plot(file: str, rows: list[Row], x_label: str, y_label: str, y: Callable[[int, float], float]) -> str:
    """Draws a panel for each placement, with the number that ends each case's name as x."""
    placements = sorted({row.placement for row in rows}, reverse=True)
    figure = Figure(figsize=(1.5 + 4.5 * len(placements), 3.8), layout="constrained")
    panels = figure.subplots(1, len(placements), sharex=True, sharey=True, squeeze=False)[0]
    for panel, placement in zip(panels, placements, strict=True):
        points = {int(row.case.rpartition("-")[2]): row.figures for row in rows if row.placement == placement}
        for name in rows[0].figures:
            values = [y(x, figures[name]) for x, figures in points.items()]
            panel.loglog(list(points), values, marker=".", label=name, linewidth=2.5 if name == OURS else 1)
        panel.set(xlabel=x_label, title="" if placement == ANY_PLACEMENT else f"cores {placement}")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(y_label)
    panels[0].legend()
    (PAGE.parent / "plots").mkdir(exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": file}):
        figure.savefig(PAGE.parent / f"plots/{file}.svg", metadata={"Date": None, "Creator": None})
    return f"![{y_label} against {x_label}](plots/{file}.svg)\n\n"


def plots(suite: str, rows: list[Row]) -> str:
    if rows and suite == "sizes":
        latency = plot("latency", rows, "bytes", "µs one way", lambda _, time: time / 1e3)
        return latency + plot("bandwidth", rows, "bytes", "GB/s", lambda size, time: size / time)
    return plot("depth", rows, "depth", "ns a match", lambda _, time: time) if rows and suite == "depths" else ""


def write(results: dict[str, list[Row]], command: str) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    kernel = ".".join(platform.release().split(".")[:2])
    machine = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, Linux {kernel}"
    replace(PAGE, "machine", f"Measured by `{command}` on {machine}.")
    for suite, rows in results.items():
        replace(PAGE, suite, plots(suite, rows).rstrip() or table(suite, list(SUITES[suite].targets), rows))
    if all(suite in results for suite, _ in HEADLINES):
        lines = [["case", "Nemesia's figure over the best peer's (lower is better)"]]
        for (suite, case), label in HEADLINES.items():
            ratios = sorted({f"{row.ratio:.2f}" for row in results[suite] if row.case == case}, key=float)
            lines.append([label, " to ".join(ratios) or "no result"])
        replace(REPOSITORY / "README.md", "headlines", markdown(lines))
