"""Holds results against the lists of expected failures, and counts them."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from .case import Case, Result

EXPECTED = Path(__file__).with_name("expected")


class Verdict(Enum):
    PASSED = "passed"
    EXPECTED = "expected"
    SKIPPED = "skipped"
    FAILED = "failed"


def expected_failures(suite: str, cases: list[Case]) -> dict[str, str]:
    """The reason for each case that `expected/SUITE/*.txt` lists. A list named for a folder speaks of that folder."""
    reasons: dict[str, str] = {}
    folders = {case.program.partition("/")[0] for case in cases}
    for file in sorted((EXPECTED / suite).glob("*.txt")):
        for line in file.read_text().splitlines():
            if line.strip() and not line.startswith("#"):
                pattern, *reason = line.split(maxsplit=1)
                inside = [case for case in cases if file.stem not in folders or case.matches(f"{file.stem}/*")]
                named = [case for case in inside if case.matches(pattern) or case.matches(f"{file.stem}/{pattern}")]
                if not named or not reason:
                    raise SystemExit(f"{file}: {pattern} {'has no reason' if named else 'names no test'}")
                reasons |= {case.name: reason[0] for case in named}
    return reasons


def verdict(result: Result, reason: str | None) -> tuple[Verdict, str]:
    if reason is None:
        return (Verdict.FAILED, result.fault) if result.fault else (Verdict.PASSED, "")
    if result.fault:
        return Verdict.EXPECTED, reason
    return Verdict.FAILED, f"passes, but is listed as an expected failure ({reason})"


@dataclass
class Tally:
    """The verdicts of one suite on one device."""

    verdicts: list[tuple[Case, Verdict]] = field(default_factory=list)

    def table(self) -> str:
        """A row for each folder. The shares count a program as passed only if all of its cases did."""
        folders = dict.fromkeys(case.program.partition("/")[0] for case, _ in self.verdicts if "/" in case.program)
        rows = [f"{'cases':10}" + "".join(f"{kind.value:>9}" for kind in Verdict) + "  programs: all  less exclusions"]
        for folder in [*folders, "total"]:
            found = [(case, kind) for case, kind in self.verdicts if folder in ("total", case.program.split("/")[0])]
            counts = Counter(kind for _, kind in found)
            failed = {case.program for case, kind in found if kind == Verdict.FAILED}
            total = len({case.program for case, _ in found})
            passed = total - len({case.program for case, kind in found if kind != Verdict.PASSED})
            shares = f"{passed:6}/{total:<3} {passed / total:4.0%}{passed:13}/{passed + len(failed)}"
            rows.append(f"{folder:10}" + "".join(f"{counts[kind]:9}" for kind in Verdict) + shares)
        return "\n".join(rows)
