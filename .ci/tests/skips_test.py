"""skips.py, on real runs of CTest, GoogleTest and unittest."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPS = Path(__file__).resolve().parent.parent / "skips.py"
PLANTED = os.environ["PLANTED_TESTS"]
SCRIPT = '''
import unittest
class Some(unittest.TestCase):
    def test_plain(self):
        self.skipTest("on purpose")
    @unittest.skip("on purpose")
    def test_described(self):
        """This line comes between the name and the result."""
unittest.main()
'''


class Skips(unittest.TestCase):
    def setUp(self) -> None:
        self.build = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_entry(self, command: str, properties: str = "SKIP_RETURN_CODE 77") -> None:
        (self.build / "CTestTestfile.cmake").write_text(
            f"add_test(one sh -c [[{command}]])\nset_tests_properties(one PROPERTIES {properties})\n"
        )
        subprocess.run(
            ["ctest", "--output-junit", "ctest.xml"], cwd=self.build, capture_output=True, check=True
        )

    def check(self, status: int, *names: str, when: str = "true") -> str:
        expected = self.build / "expected.toml"
        expected.write_text(f"[[skip]]\nreason = 'why'\nwhen = '{when}'\nnames = {json.dumps(names)}\n")
        result = subprocess.run([sys.executable, SKIPS, expected, self.build], capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stderr), (status, ""), result.stdout)
        return result.stdout

    def needs_exactly(self, *names: str) -> None:
        self.check(0, *names)
        for name in names:
            self.assertIn(f"not expected: {name}\n", self.check(1, *set(names) - {name}))

    def test_an_entry_that_did_not_run_must_be_named(self) -> None:
        for command, properties in [
            ("exit 77", "SKIP_RETURN_CODE 77"),
            ("echo absent; exit 1", "SKIP_REGULAR_EXPRESSION absent"),
            ("true", "DISABLED ON"),
        ]:
            with self.subTest(properties):
                self.run_entry(command, properties)
                self.needs_exactly("one")

    def test_one_that_runs_must_not_be(self) -> None:
        self.run_entry("true")
        self.check(0)
        self.assertIn("not skipped, though expected (why): one\n", self.check(1, "one"))

    def test_a_skip_is_expected_only_where_its_condition_holds(self) -> None:
        self.run_entry("exit 77")
        self.check(1, "one", when="false")

    def test_googletests_skipped_and_disabled_tests_must_be_named(self) -> None:
        self.run_entry(f"'{PLANTED}' --gtest_filter=Planted.* --gtest_output=xml:results/one/gtest.xml")
        self.needs_exactly("one: Planted.Skips", "one: Planted.DISABLED_IsOff")
        self.check(1, "one")

    def test_googletest_is_heard_without_its_list_too(self) -> None:
        for name, status in [("Passes", 0), ("Skips", 1), ("*IsOff", 1), ("Absent", 1)]:
            with self.subTest(name):
                self.run_entry(f"'{PLANTED}' --gtest_brief=1 --gtest_filter='Planted.{name}'")
                self.check(status)

    def test_a_filter_that_matches_nothing_is_a_skip(self) -> None:
        self.run_entry(f"'{PLANTED}' --gtest_filter=Absent.* --gtest_output=xml:results/one/gtest.xml")
        self.needs_exactly("one: it has no test")

    def test_unittests_skips_must_be_named(self) -> None:
        (self.build / "some.py").write_text(SCRIPT)
        self.run_entry("python3 some.py -v")
        self.needs_exactly("one: Some.test_plain", "one: Some.test_described")
        self.run_entry("python3 some.py")
        self.assertIn("-v", self.check(1))

    def test_cases_that_were_not_run_must_be_named(self) -> None:
        cases = [
            {"id": name[0], "status": name, "message": "why"} for name in ("pass", "skipped", "unsupported")
        ]
        (self.build / "results/one/host").mkdir(parents=True)
        (self.build / "results/one/host/report.json").write_text(json.dumps({"cases": cases}))
        self.run_entry("true")
        self.needs_exactly("one: s is skipped: why", "one: u is unsupported: why")

    def test_faults_that_were_not_planted_must_be_named(self) -> None:
        self.run_entry(
            "echo 'half-texel-shift    not run  no texture unit'; echo 'caught: 1 of 1, and 1 not run'"
        )
        self.needs_exactly("one: half-texel-shift")

    def test_output_that_was_cut_short_may_hide_a_skip(self) -> None:
        self.run_entry("seq 1000; echo 'OK (skipped=1)'")
        self.check(1)


if __name__ == "__main__":
    unittest.main()
