"""No cache, journal or replay command stands for other files than those that gave the result."""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from runs import ADD, SUB, RunTest

ON_HOST = "run --backend host --reruns 0 float/isnan/f32/edges"
BROKEN = "#error a broken header\n"


def edit_in_disguise(file: Path, old: str, new: str) -> None:
    """As `cp -p` would: its size and its time stay."""
    before = file.stat()
    file.write_text(file.read_text().replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size


class StaleTest(RunTest):
    def write(self, name: str, text: str) -> Path:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        file.chmod(0o755)
        return file

    def wrap_the_compiler(self, body: str) -> None:
        """It also counts its compiles."""
        count = f'[ "$1" = --version ] || echo >>{self.folder}/compiles'
        self.environment["CXX"] = str(self.write("cxx", f"#!/bin/sh\n{count}\n{body}\n"))

    def compiles(self) -> int:
        return len((self.folder / "compiles").read_text())


class Modules(StaleTest):
    def test_an_unchanged_compiler_is_not_run_again(self) -> None:
        self.wrap_the_compiler('exec c++ "$@"')
        self.lockstep(ON_HOST, 0)
        (self.folder / "cxx").touch()
        self.lockstep(ON_HOST, 0, UNRELATED="1", PATH=f"{os.environ['PATH']}:/nowhere")
        self.assertEqual(self.compiles(), 1)

    def test_what_a_wrapper_calls_counts(self) -> None:
        inner = self.write("inner", '#!/bin/sh\nexec c++ "$@" -fno-common\n')
        self.wrap_the_compiler(f'exec {inner} "$@"')
        self.lockstep(ON_HOST, 0)
        edit_in_disguise(inner, "-fno-common", "-ffast-math")
        self.lockstep(ON_HOST, 1)

    def test_so_does_a_variable_that_it_reads(self) -> None:
        self.wrap_the_compiler('exec c++ "$@" $MY_OPTIONS')
        self.lockstep(ON_HOST, 0)
        self.lockstep(ON_HOST, 1, MY_OPTIONS="-ffast-math")

    def test_so_does_another_compiler_earlier_on_the_path(self) -> None:
        self.environment.pop("CXX", None)
        self.write("bin/c++", f'#!/bin/sh\nexec {shutil.which("c++")} "$@" -ffast-math\n')
        self.lockstep(ON_HOST, 0)
        self.lockstep(ON_HOST, 1, PATH=f"{self.folder}/bin:{os.environ['PATH']}")

    def test_so_does_a_header_that_hides_another(self) -> None:
        self.write("late/mine.h", "")
        (self.folder / "early").mkdir()
        self.wrap_the_compiler('exec c++ -include mine.h "$@"')
        self.environment["CPATH"] = "early:late"
        self.lockstep(ON_HOST, 0)
        self.write("other/mine.h", BROKEN)
        self.lockstep(ON_HOST, 2, "a broken header", CPATH="other:late")
        self.write("early/mine.h", BROKEN)
        self.lockstep(ON_HOST, 2, "a broken header")

    def test_a_compiler_that_cannot_be_traced_works_and_is_not_trusted(self) -> None:
        traces = "import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))"
        self.wrap_the_compiler(f'{sys.executable} -c "{traces}" && exec c++ "$@"')
        self.lockstep(ON_HOST, 0, "cannot be traced")
        before = self.compiles()
        self.lockstep(f"{ON_HOST} --resume", 0, "starts anew")
        self.assertGreater(self.compiles(), before)


class Journals(StaleTest):
    RUN = f"run -j1 --device cpu --backend 'sh start.sh' {ADD} {SUB} --resume"

    def setUp(self) -> None:
        super().setUp()
        self.write("start.sh", f"exec {sys.executable} -B mine.py\n")
        self.write("lib/early.py", "MISTAKES = []\n")
        self.write("late.txt", "")
        # It reads one file as it starts, and one only once it is asked to subtract.
        adapter = (self.folder / "mock_adapter.py").read_text()
        adapter = adapter.replace("sys.argv[1:]", "__import__('early').MISTAKES + [os.getenv('MY_MODE', '')]")
        late = "MISTAKES.extend(Path('late.txt').read_text().split() if name == 'sub' else [])"
        self.write("mine.py", adapter.replace("    spent = name ==", f"    {late}\n    spent = name =="))
        self.environment["PYTHONPATH"] = "lib"
        self.lockstep(self.RUN, 0)
        self.lockstep(self.RUN, 0, "resumed: 2 of 2")

    def test_a_module_of_the_adapter_counts(self) -> None:
        self.write("lib/early.py", "MISTAKES = ['negative-a']\n")
        self.lockstep(self.RUN, 1, "starts anew", "early.py has changed")
        self.lockstep(self.RUN, 1, "resumed: 2 of 2")

    def test_so_does_one_that_hides_it(self) -> None:
        self.write("early.py", "MISTAKES = ['negative-a']\n")
        self.lockstep(self.RUN, 1, "early.py")

    def test_so_does_a_file_that_it_reads_late(self) -> None:
        self.write("late.txt", "negative-a")
        self.lockstep(self.RUN, 1, "late.txt has changed")

    def test_so_does_a_variable_that_it_names(self) -> None:
        self.lockstep(self.RUN, 1, "the variable MY_MODE has changed", MY_MODE="negative-a")

    def test_a_copy_of_the_same_bytes_does_not(self) -> None:
        shutil.copy(self.folder / "mine.py", self.folder / "copy")
        (self.folder / "copy").replace(self.folder / "mine.py")
        self.write("notes.txt", "")
        self.lockstep(self.RUN, 0, "resumed: 2 of 2", SLURM_JOB_ID="2")

    def test_a_run_of_an_earlier_night_does_not_stand(self) -> None:
        file = self.folder / "lockstep-results/mock-cpu/report.json"
        file.write_text(re.sub(r'"started":"\d+', '"started":"2020', file.read_text()))
        self.lockstep(self.RUN, 0, "it had finished over 12 hours ago")
        self.assertFalse(self.report()["started"].startswith("2020"))


class BuiltInJournals(StaleTest):
    def test_the_compiler_counts_though_its_modules_came_from_the_cache(self) -> None:
        self.wrap_the_compiler('exec c++ "$@" -fno-common')
        self.lockstep(f"{ON_HOST} --out first", 0)
        self.lockstep(ON_HOST, 0)
        self.lockstep(f"{ON_HOST} --resume", 0, "resumed: 1 of 1")
        edit_in_disguise(self.folder / "cxx", "-fno-common", "-ffast-math")
        self.lockstep(f"{ON_HOST} --resume", 1, "cxx has changed")

    def test_so_does_the_driver(self) -> None:
        (self.folder / "driver").mkdir()
        driver = Path(shutil.copy(os.environ["SIMULATED_LIBCUDA"], self.folder / "driver/libcuda.so.1"))
        self.environment["LD_LIBRARY_PATH"] = str(driver.parent)
        for case, status in ((ADD, 1), ("runtime/compile/i32/source", 0)):
            run = f"run --code ptx --reruns 0 {case} --resume --out {status}"
            self.lockstep(run, status)
            self.lockstep(run, status, "resumed: 1 of 1")
            driver.write_bytes(driver.read_bytes() + b"\0")
            self.lockstep(run, status, "libcuda.so.1 has changed")


class Bytecode(StaleTest):
    def test_an_edit_that_keeps_the_size_and_the_time_is_seen(self) -> None:
        self.write("mistakes.py", "NAME = 'negative-b'\n")
        adapter = (self.folder / "mock_adapter.py").read_text()
        start = "import lockstep_binding; sys.dont_write_bytecode = False; import mistakes"
        self.write(
            "mine.py", adapter.replace("MISTAKES = sys.argv[1:]", f"{start}; MISTAKES = [mistakes.NAME]")
        )
        self.environment["PYTHONDONTWRITEBYTECODE"] = "1"
        run = f"run --device cpu --backend mine.py {SUB}"
        for prefix in ("", str(self.folder / "bytecode")):
            self.lockstep(run, 0, PYTHONPYCACHEPREFIX=prefix)
            self.assertTrue(list(self.folder.rglob("mistakes.*.pyc")))
            edit_in_disguise(self.folder / "mistakes.py", "negative-b", "negative-a")
            self.lockstep(run, 1, PYTHONPYCACHEPREFIX=prefix)
            edit_in_disguise(self.folder / "mistakes.py", "negative-a", "negative-b")


class Replays(StaleTest):
    def expect_the_same_from_elsewhere(self) -> None:
        (failure,) = self.report()["cases"]
        elsewhere = self.folder / "elsewhere"
        elsewhere.mkdir(exist_ok=True)
        shutil.copy(self.folder / "mock_adapter.py", elsewhere / "mine.py")
        plain = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": self.environment["XDG_CACHE_HOME"]}
        done = subprocess.run(failure["replay"], shell=True, cwd=elsewhere, env=plain, capture_output=True)
        self.assertEqual(done.returncode, 1, done)
        (file,) = self.folder.glob("lockstep-results/replay/*/report.json")
        self.assertEqual(json.loads(file.read_text())["cases"][0]["witness"], failure["witness"])

    def test_of_an_adapter_with_its_own_python_modules_and_files(self) -> None:
        adapter = (self.folder / "mock_adapter.py").read_text()
        self.write("mine.py", adapter.replace("sys.argv[1:]", "__import__('early').read(sys.argv[1])"))
        self.write("lib/early.py", "def read(name): return open(name + '.txt').read().split()")
        self.write("it's.txt", "negative-a")
        self.write("venv/python", f'#!/bin/sh\nexec {sys.executable} "$@"\n')
        run = f"""run --device cpu --python venv/python --backend "mine.py \\"it's\\"" {SUB}"""
        self.lockstep(run, 1, PYTHONPATH="lib")
        self.expect_the_same_from_elsewhere()

    def test_of_a_compiler_from_the_environment(self) -> None:
        self.write("cxx", '#!/bin/sh\nexec c++ "$@" -ffast-math\n')
        self.lockstep(ON_HOST, 1, CXX="./cxx")
        self.expect_the_same_from_elsewhere()


if __name__ == "__main__":
    unittest.main()
