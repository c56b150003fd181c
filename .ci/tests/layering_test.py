"""cmake/check_includes.py, on small projects with planted mistakes."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "cmake/check_includes.py"
FOLDERS = ("base", "oracles", "backends", "engine")
# Each file, and the header that it includes.
SOUND = {
    "oracles/judge.cpp": "base/text.hpp",
    "backends/cuda/launcher.cpp": "backends/bindings/binding.hpp",
    "backends/tests/kernel_test.cpp": "oracles/judge.hpp",
    "engine/check.cpp": "oracles/judge.hpp",
}


class Includes(unittest.TestCase):
    def check(self, includes: dict[str, str], status: int, saying: str) -> None:
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, header in includes.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(f'#include "{header}"\n')
        result = subprocess.run([sys.executable, CHECK, root, *FOLDERS], capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertIn(saying, result.stdout)

    def test_a_sound_project_passes(self) -> None:
        self.check(SOUND, 0, "3 includes keep to the order")

    def test_a_cycle_inside_a_folder_fails(self) -> None:
        planted = {"backends/bindings/host.cpp": "backends/cuda/launcher.hpp"}
        self.check(SOUND | planted, 1, "a cycle in backends/")

    def test_an_include_of_a_later_folder_fails(self) -> None:
        self.check(SOUND | {"base/text.cpp": "backends/backend.hpp"}, 1, "backends/ comes after base/")

    def test_a_backend_that_includes_an_oracle_fails(self) -> None:
        planted = {"backends/cuda/kernel.cpp": "oracles/judge.hpp"}
        self.check(SOUND | planted, 1, "backends must not see the right answers")

    def test_finding_nothing_to_check_fails(self) -> None:
        self.check({}, 1, "found no includes")


if __name__ == "__main__":
    unittest.main()
