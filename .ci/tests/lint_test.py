"""lint.py, with the project's checks, on a project of one source."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HEADER = "#pragma once\n\ninline int divisor() { return 1; }\n"
SOURCE = '#include "a.hpp"\n\nint main() { return 4 / divisor(); }\n'


@unittest.skipUnless(shutil.which("clang-tidy-22"), "`./dev lint` has not installed its tools")
class Lint(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        for name in (".ci/lint.py", ".clang-tidy", ".clang-format"):
            self.write(name, (ROOT / name).read_text())
        self.write("a.hpp", HEADER)
        self.write("a.cpp", SOURCE)
        source = self.root / "a.cpp"
        entry = {"directory": str(self.root), "file": str(source), "command": f"c++ -std=c++20 -c {source}"}
        self.write("build-lint/compile_commands.json", json.dumps([entry]))

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text)

    def lint(self, name: str, status: int, said: str) -> None:
        command = [sys.executable, ".ci/lint.py", name]
        result = subprocess.run(command, cwd=self.root, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertIn(said, result.stdout)

    def test_a_pass_is_remembered_until_a_header_changes_and_a_failure_never(self) -> None:
        self.lint("a.cpp", 0, "checking 1 of 1")
        self.lint("a.cpp", 0, "checking 0 of 1")
        self.write("a.hpp", HEADER.replace("1", "0"))
        for _ in range(2):
            self.lint("a.cpp", 1, "DivideZero")

    def test_a_source_that_no_target_compiles_fails(self) -> None:
        self.write("b.cpp", SOURCE)
        self.lint("b.cpp", 1, "no target compiles b.cpp")

    def test_a_test_that_no_entry_runs_fails(self) -> None:
        self.write("a_test.sh", "#!/bin/sh\ntrue\n")
        self.lint("a_test.sh", 1, "no entry runs a_test.sh")
        self.write("build-lint/CTestTestfile.cmake", f"add_test(a sh {self.root}/a_test.sh)")
        self.lint("a_test.sh", 0, "")


if __name__ == "__main__":
    unittest.main()
