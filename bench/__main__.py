"""Installs MPICH, Open MPI and Intel MPI, and measures Nemesia against them. Run nothing else meanwhile.

examples:
  scripts/bench --write                       everything, into docs/performance.md
  scripts/bench --quick --write               the same with one round, in about five minutes
  scripts/bench shm --cases pingpong-8        one figure
"""

import argparse
import subprocess
import sys
from pathlib import Path

from . import peers, report
from .measure import REPOSITORY, measure
from .suites import SUITES


def main() -> int:
    parser = argparse.ArgumentParser("scripts/bench", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("suites", nargs="*", type=str.lower, metavar="SUITE", help=f"any of {', '.join(SUITES)}; all by default")
    add("--prefix", type=Path, help="an installed Nemesia (default: a fresh build in target/bench-prefix)")
    add("--cases", type=lambda text: text.lower().replace(",", " ").split(), help="only these, with commas between")
    add("--quick", action="store_true", help="one round, not three")
    add("--check", action="store_true", help="fail if a target is missed")
    add("--write", action="store_true", help="put the tables and plots in the manual")
    args = parser.parse_intermixed_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no suite is named {unknown.pop()}; choose from {', '.join(SUITES)}")
    suites = {name: SUITES[name] for name in args.suites or SUITES}
    known = dict.fromkeys(case for suite in suites.values() for case in suite.targets)
    if unknown := set(args.cases or []) - set(known):
        parser.error(f"no case is named {unknown.pop()}; choose from {', '.join(known)}")
    if args.cases and args.write:
        parser.error("--write needs whole suites, so it cannot go with --cases")

    prefix = (args.prefix or REPOSITORY / "target/bench-prefix").resolve()
    subprocess.run([REPOSITORY / "scripts/setup"], check=True)
    if not args.prefix:
        subprocess.run([REPOSITORY / "scripts/install", "--prefix", prefix], check=True)
    peers.install()

    results, missed = {}, 0
    for name, suite in suites.items():
        if cases := [case for case in suite.targets if case in (args.cases or suite.targets)]:
            rows = results[name] = measure(suite, prefix, cases, 1 if args.quick else 3)
            met = {row.case for row in rows} - {row.case for row in rows if row.ratio > row.target}
            missed += len(cases) - len(met)
            print(f"{name}: {len(met)} of {len(cases)} targets met\n{report.table(name, cases, rows)}\n", flush=True)
            if args.write:
                report.write(results, "scripts/bench --quick --write" if args.quick else "scripts/bench --write")
    return int(args.check and missed > 0)


if __name__ == "__main__":
    sys.exit(main())
