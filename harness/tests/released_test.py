"""What users kept from release 0.1.0 works unchanged. The frozen copies are in released/."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from runs import ADD, HERE, PROGRAM, RunTest

BUILD = Path(PROGRAM).parents[1]
# One case for each kind of message and step that protocol 1 had.
SAMPLE = (
    "integer/add/i32/* float/ceil/f32/edges convert/cast/f32-i32/edges shape/*/u8/* reduce/sum/i32/* "
    "atomic/atomic_add/i32/* channels/lanes/rgba8888/global-ramp"
)

needs_numpy = unittest.skipUnless(importlib.util.find_spec("numpy"), "python3 has no numpy")


class ReleasedTest(RunTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(HERE / "released", self.folder, dirs_exist_ok=True)

    def tool(self, *words):
        done = subprocess.run(words, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def passed(self):
        return {case["id"] for case in self.report()["cases"] if case["status"] == "pass"}


class Files(ReleasedTest):
    def verdict(self, words):
        self.lockstep(f"explain {words} --json", 0)
        return json.loads(self.output)["verdict"]

    def test_each_case_file_still_shows_its_wrong_values(self):
        verdicts = {file.stem: self.verdict(file) for file in self.folder.glob("fixtures/regressions/*.toml")}
        self.assertEqual(verdicts.pop("integer-sign"), "unobserved")
        self.assertEqual(list(verdicts.values()), ["wrong"] * 13, verdicts)

    def test_the_dialects_of_cuda_still_allow_what_they_did(self):
        # This flushes a subnormal, and the release's rules allow that only under -ftz.
        case = "fixtures/regressions/ceil-of-subnormal.toml --dialect fixtures/dialects"
        self.assertEqual(self.verdict(f"{case}/cuda.toml"), "wrong")
        self.assertEqual(self.verdict(f"{case}/cuda-fast_math.toml"), "allowed")
        run = f"run --backend host {ADD} float/sin/f32/edges --expect fixtures/expectations/cuda.toml"
        self.lockstep(f"{run} --dialect fixtures/dialects/cuda.toml", 0)
        self.assertEqual(self.statuses(), ["pass"] * 2)

    @needs_numpy
    def test_an_expectation_file_still_excuses_its_failures(self):
        run = "run --backend numpy --device cpu --dialect fixtures/dialects/numpy.toml float/pow/f32/literal"
        self.lockstep(f"{run} --expect none", 1)
        self.lockstep(f"{run} --expect fixtures/expectations/numpy.toml", 0)
        self.assertEqual(self.statuses(), ["known"])

    def test_manifests_are_audited(self):
        (self.folder / "emitted.json").write_text(self.tool(sys.executable, "examples/abi-manifest/emit.py"))
        self.lockstep("abi emitted.json", 0, "3 functions, 1 struct; 0 not checked")
        self.lockstep("abi fixtures/abi/by_address.json", 0, "3 functions")

    def test_a_farm_file_gives_the_same_jobs(self):
        words = "farm examples/farm/farm.toml --out night --dry-run"
        # With no Slurm on the PATH, each group has one script.
        self.lockstep(words, 0, "--account=ci", "module load cuda/13.0", PATH=str(self.folder))
        self.assertEqual(self.output.count("#!/bin/bash"), 3)
        for options in ("--backend nvcc --tier nightly", "--arch oldest", "--backend triton", "--arch all"):
            self.assertIn(options, self.output)


class CAdapter(ReleasedTest):
    def install(self):
        """What find_package(Lockstep) needs of an installation, without copying the programs."""
        package = self.folder / "prefix/share/cmake/Lockstep"
        shutil.copytree(HERE.parents[1] / "cmake/package", package)
        shutil.copy(BUILD / "package/LockstepConfigVersion.cmake", package)
        (self.folder / "prefix/bin").symlink_to(BUILD / "bin")
        return self.folder / "prefix"

    def test_the_cmake_project_builds_it_and_passes(self):
        self.tool(
            "cmake", "-S", "examples/cmake-project", "-B", "build", f"-DCMAKE_PREFIX_PATH={self.install()}"
        )
        self.tool("cmake", "--build", "build")
        output = self.tool("ctest", "--test-dir", "build", "--output-on-failure")
        for entry in ("doctor", "integer", "float"):
            self.assertRegex(output, rf"c\.{entry} .* Passed")


class WithTodaysKit(ReleasedTest):
    @needs_numpy
    def test_the_python_adapter_passes(self):
        self.lockstep("doctor --backend examples/python-adapter/adapter.py", 0)
        self.lockstep(f"run --device cpu --backend examples/python-adapter/adapter.py {SAMPLE}", 0)
        self.assertLessEqual({ADD, "float/ceil/f32/edges", "convert/cast/f32-i32/edges"}, self.passed())

    def test_the_python_binding_passes(self):
        binding = f"--binding examples/python-binding/binding.py --libcuda {os.environ['SIMULATED_LIBCUDA']}"
        self.lockstep(f"doctor {binding}", 0)
        self.lockstep(f"run --code ptx {binding} runtime/copy/u8/odd runtime/launch/*", 0)
        self.assertLessEqual({"runtime/copy/u8/odd"}, self.passed())


class WithTheReleasedKit(WithTodaysKit):
    def setUp(self):
        super().setUp()
        # A script's own folder is searched before the kit that Lockstep adds to the path.
        for folder in ("examples/python-adapter", "examples/python-binding", "kit/adapters"):
            for package in ("lockstep_kit", "lockstep_binding"):
                (self.folder / folder / package).symlink_to(self.folder / "kit" / package)
        with (self.folder / "kit/lockstep_binding/__init__.py").open("a") as module:
            module.write(f"open({str(self.folder / 'imported')!r}, 'w').close()\n")

    def tearDown(self):
        self.assertTrue((self.folder / "imported").exists(), "the released kit was not the one in use")

    @needs_numpy
    def test_its_numpy_adapter_passes_in_each_suite(self):
        files = "--dialect fixtures/dialects/numpy.toml --expect fixtures/expectations/numpy.toml"
        self.lockstep(f"run --device cpu --backend kit/adapters/for_numpy.py {files} {SAMPLE}", 0)
        suites = {case.partition("/")[0] for case in self.passed()}
        self.assertEqual(suites, {glob.partition("/")[0] for glob in SAMPLE.split()})

    @needs_numpy
    def test_it_writes_a_stand_alone_program(self):
        (self.folder / "case.toml").write_text(
            "title = 'A power'\nexpr = 'pow(a, b)'\n[inputs]\na = { type = 'f32', values = [-inf] }\n"
            "b = { type = 'f32', form = 'literal', values = [0.5] }\n"
        )
        words = "repro case.toml --out out --device cpu --backend kit/adapters/for_numpy.py"
        self.lockstep(words, 1, "It was run, and shows the fault")


if __name__ == "__main__":
    unittest.main()
