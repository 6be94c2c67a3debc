"""The runners can fail: each way for a case to go wrong is noticed."""

import tempfile
import unittest
from pathlib import Path
from unittest.mock import patch

from . import mpi4py, mpich, report, scalapack
from .case import Case, Result
from .report import Verdict

CASES = [
    Case(program, 2, [], mpich.says_no_errors, variant)
    for program, variant in [("pt2pt/ping", "1"), ("pt2pt/ping", "2"), ("pt2pt/pong", ""), ("threads/pt2pt/ping", "")]
]


def listed(text: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, patch.object(report, "EXPECTED", Path(folder)):
        Path(folder, "pt2pt.txt").write_text(text)
        return report.expected_failures(".", CASES)


class Judging(unittest.TestCase):
    def test_a_listed_failure_that_passes_fails_the_run(self) -> None:
        good, bad = Result(None, "", 0), Result("exit status 1", "", 0)
        kinds = [report.verdict(result, reason)[0] for reason in (None, "spawn") for result in (good, bad)]
        self.assertEqual(kinds, [Verdict.PASSED, Verdict.FAILED, Verdict.FAILED, Verdict.EXPECTED])

    def test_a_list_speaks_of_its_own_folder(self) -> None:
        self.assertEqual(listed("ping needs spawn\r\n"), {"pt2pt/ping:1": "needs spawn", "pt2pt/ping:2": "needs spawn"})
        self.assertEqual(listed("# comment\n\nping:2  files"), {"pt2pt/ping:2": "files"})

    def test_an_entry_needs_a_test_and_a_reason(self) -> None:
        self.assertRaisesRegex(SystemExit, "names no test", listed, "pang spawn")
        self.assertRaisesRegex(SystemExit, "has no reason", listed, "ping")

    def test_silence_is_no_success(self) -> None:
        self.assertIsNone(mpich.says_no_errors(0, " No Errors\n"))
        for status, output in (0, ""), (1, " No Errors\n"), (0, "wrong value\n No Errors\n"):
            self.assertIsNotNone(mpich.says_no_errors(status, output))
        self.assertIsNotNone(scalapack.ALL_PASSED(0, "    0 tests completed and passed residual checks."))

    def test_every_rank_must_run_every_test(self) -> None:
        judge, ran = mpi4py.all_pass(7, ranks=2), "Ran 7 tests in 1s\nOK\n"
        self.assertIsNone(judge(0, ran * 2))
        for output in "", ran, ran + ran.replace("7", "0"):
            self.assertIsNotNone(judge(0, output))
