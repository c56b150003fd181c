"""Several cards, played by the simulated driver at SIMULATED_LIBCUDA."""

import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from runs import ADD, HERE, PROGRAM, SUB, XOR, RunTest


def uuid(digit):
    return "GPU-" + "-".join(digit * size for size in (8, 4, 4, 4, 12))


def cards(digits, fault="", on="123"):
    """A value of SIMULATED_CARDS: a card with each digit's UUID, of which those in `on` have the fault."""
    return ",".join(f"small+id{digit}+{fault if digit in on else ''}" for digit in digits)


def on_mock(mistakes="", options="--device all"):
    return f"run --backend 'mock_adapter.py gpu=true {mistakes}' {ADD} {SUB} {XOR} {options}"


class Cards(RunTest):
    def setUp(self):
        super().setUp()
        (self.folder / "driver").mkdir()
        (self.folder / "driver/libcuda.so.1").symlink_to(os.environ["SIMULATED_LIBCUDA"])
        self.environment |= {"LD_LIBRARY_PATH": f"{self.folder}/driver", "SIMULATED_CARDS": cards("123")}

    def by_card(self, out="lockstep-results"):
        return {
            one["target"]["card"][-1]: [case["status"] for case in one["cases"]] for one in self.reports(out)
        }

    def test_they_run_side_by_side_and_each_has_its_own_verdicts(self):
        self.environment["SIMULATED_CARDS"] = cards("12")
        self.lockstep(on_mock("meets") + " -j3", 0, "2 cards, 2 at a time, share 3 jobs")
        processes = {tuple(line.split()[::3]) for line in (self.folder / "runs").read_text().splitlines()}
        self.assertEqual({card for _, card in processes}, {uuid("1"), uuid("2")})
        self.assertLessEqual(len(processes), 3)

        self.environment |= {"SIMULATED_CARDS": cards("123"), "MOCK_SICK_CARD": "2"}
        self.lockstep(on_mock("negative-a") + " -j2", 1, "3 cards, 2 at a time", f"--device {uuid('2')}")
        self.assertEqual(
            self.by_card(), {"1": ["pass"] * 3, "2": ["pass", "fail", "pass"], "3": ["pass"] * 3}
        )
        (piece,) = (text for text in self.output.split("\nmock 1.2.3,") if f"fail {SUB}" in text)
        self.assertIn(f"{uuid('2')}/report.json", piece)
        self.lockstep("report lockstep-results --out site", 1, "uspect")

    def test_a_built_in_backend_uses_each_card_and_compiles_for_all(self):
        run = "run --code ptx --reruns 0 integer/not/u32/edges integer/add/u8/edges -j3"
        self.environment["SIMULATED_CARDS"] = cards("123", "sticky", on="3")
        self.lockstep(run + " --device all --cache-dir all", 1)
        # The simulated driver runs no kernel, so at best a case fails.
        self.assertEqual(self.by_card(), {"1": ["fail"] * 2, "2": ["fail"] * 2, "3": ["fail", "crash"]})
        # What was compiled for no card is what a card asks for.
        self.lockstep(run + " --device 0 --cache-dir one --out alone", 1)
        self.assertEqual(*({file.name for file in (self.folder / name).iterdir()} for name in ("all", "one")))

    def test_cuda_visible_devices_chooses_among_them(self):
        for number, (visible, device, digits) in enumerate(
            [
                ("2,0", "all", "13"),
                (f"{uuid('2')},GPU-33", "all", "23"),
                ("2,0", "0", "3"),
                ("1,2", "gpu-33", "3"),
            ]
        ):
            self.lockstep(on_mock("", f"--device {device} --out {number}"), 0, CUDA_VISIBLE_DEVICES=visible)
            self.assertEqual("".join(self.by_card(str(number))), digits)
        self.lockstep(on_mock("", "--device GPU-1"), 2, "CUDA_VISIBLE_DEVICES", CUDA_VISIBLE_DEVICES="1,2")
        self.lockstep(on_mock(), 2, "sees no device", CUDA_VISIBLE_DEVICES="")
        self.lockstep(on_mock("negative-a", ""), 1, f"--device {uuid('3')}", CUDA_VISIBLE_DEVICES="2")
        self.lockstep(
            "cards",
            0,
            f"0  {uuid('3')}  compute_90  Simulated card\n1  {uuid('1')}",
            CUDA_VISIBLE_DEVICES="2,0",
        )

    def test_a_card_that_drops_out_is_missing_and_lends_no_other_its_name(self):
        # The adapter starts after the survey, and before any worker.
        (self.folder / "drop.sh").write_text(f'touch gone-{uuid("1")}; exec python3 mock_adapter.py "$@"\n')
        run = "run --code ptx --reruns 0 integer/not/u32/edges --device all"
        run += " --backend nvrtc --backend 'sh drop.sh'"
        self.lockstep(
            run, 1, f"no longer sees the card {uuid('1')}", SIMULATED_CARDS=cards("123", "sticky", on="2")
        )
        on_cards = [one for one in self.reports() if one["target"]["gpu"]]
        self.assertEqual([one["cases"][0]["status"] for one in on_cards], ["skipped", "crash", "fail"])
        self.lockstep(
            "report lockstep-results --out site",
            1,
            f"stopped: the CUDA driver no longer sees the card {uuid('1')}",
        )

    def test_a_card_with_no_memory_left_is_missing_until_it_is_resumed(self):
        # The first case needs no memory, and passes.
        run = f"run --code ptx --reruns 0 --resume runtime/compile/i32/source {ADD}"
        self.lockstep(run, 2, "the card's memory is full", SIMULATED_CARDS=cards("123", "full"))
        self.assertEqual(sorted(self.statuses()), ["pass", "skipped"])
        self.lockstep("report lockstep-results --out site", 2, "1 run missing")
        self.lockstep(run, 1, "resumed: 1 of 2", f"fail {ADD}")

    def test_cards_that_a_killed_run_never_reached_are_missing_until_it_is_resumed(self):
        run = on_mock("hangs once") + " -j1 --resume"
        self.lockstep(on_mock(), 0)  # Last night's reports must not stand in for them.
        self.kill_once_hung(run.removesuffix("--resume"))
        self.lockstep("report lockstep-results --out site", 2, *(uuid(digit) for digit in "123"))
        self.lockstep(run, 0, "resumed: 1 of 3", CUDA_VISIBLE_DEVICES="2,1,0")
        self.assertEqual(self.by_card(), dict.fromkeys("123", ["pass"] * 3))
        self.lockstep("report lockstep-results --out site", 0)

    def test_a_resumed_run_whose_card_has_gone_is_not_green(self):
        run = on_mock() + " --resume"
        self.lockstep(run, 0)
        self.lockstep(run, 2, f"the card {uuid('2')} of an earlier run", SIMULATED_CARDS=cards("13"))
        self.assertEqual([one["stopped"] is None for one in self.reports()], [True, False, True])
        self.lockstep(run + " --clean", 0, SIMULATED_CARDS=cards("13"))
        # Another machine, or another job's share of this one, has lost nothing.
        self.lockstep(run, 0, SIMULATED_CARDS=cards("45"))
        self.lockstep(f"run {ADD} --resume", 2, "No GPU", "is gone", SIMULATED_CARDS="")

    def test_require_gpu_holds_for_each_target(self):
        run = "run --require-gpu --backend nvrtc --backend 'mock_adapter.py gpu=true'"
        self.lockstep(f"{run} {ADD} --arch 120", 2, "the card cannot run")
        # The adapter is judged on the card, and the compiler only on the CPU.
        cases = "runtime/compile/i32/source integer/sub/i32/edges"
        self.lockstep(
            f"{run} {cases} --code ptx",
            2,
            "on a GPU by nvrtc-driver",
            SIMULATED_CARDS=cards("123", "runs-nothing"),
        )

    def test_a_driver_with_no_compiler_for_ptx_stops_the_target_until_it_is_resumed(self):
        run = "run --reruns 0 --resume runtime/compile/i32/source texture/fetch/u8x1/linear-sm_12"
        self.lockstep(run, 2, "compiler for PTX is missing", SIMULATED_CARDS=cards("123", "no-jit"))
        self.assertIsNotNone(self.report()["stopped"])
        self.lockstep(run, 0, "resumed: 1 of 2")

    def test_another_release_of_the_driver_is_a_change_and_makes_no_card_suspect(self):
        script = "mount -t tmpfs none /proc/driver && mkdir /proc/driver/nvidia"
        script += ' && echo "NVRM version: $0" >/proc/driver/nvidia/version && exec "$@"'
        under = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
        if not shutil.which("unshare") or subprocess.run([*under, "0", "true"]).returncode != 0:
            self.skipTest("this user may not mount a file system")
        self.lockstep(on_mock("", "--device 0 --out before"), 0, before=[*under, "580.65.06"])
        self.lockstep(on_mock("", "--device 1 --out now"), 0, before=[*under, "580.65.06"])
        self.lockstep(on_mock("negative-a", "--device 0 --out now"), 1, before=[*under, "580.95.05"])
        self.lockstep("report now --baseline before --out site", 1, "kernel module: 580.65.06 → 580.95.05")
        self.assertNotIn("uspect", self.output)

    def test_ctest_gives_each_entry_a_card(self):
        (self.folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.20)
            project(Cards NONE)
            enable_testing()
            add_executable(Lockstep::lockstep IMPORTED)
            set_target_properties(Lockstep::lockstep PROPERTIES IMPORTED_LOCATION [[{PROGRAM}]])
            include([[{HERE.parents[1]}/cmake/package/LockstepAddTests.cmake]])
            foreach(name a b c)
              lockstep_add_tests(${{name}} ADAPTER mock_adapter.py gpu=true meets DEVICE any WITHOUT_GPU SKIP
                                 CASES {SUB})
            endforeach()
        """)

        def tool(words, **variables):
            environment = self.environment | variables
            done = subprocess.run(
                words.split(), cwd=self.folder, env=environment, capture_output=True, text=True
            )
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            return done.stdout

        def cards_used():
            files = Path(self.folder, "build/lockstep-results").glob("*/integer/*")
            return sorted(file.name[-1] for file in files)

        ctest = "ctest --test-dir build -j8 -R integer --output-on-failure"
        tool("cmake -S . -B build")
        tool(ctest)
        self.assertEqual(cards_used(), ["1", "2", "3"])
        tool(ctest, CUDA_VISIBLE_DEVICES="1")
        self.assertEqual(cards_used(), ["2", "2", "2"])
        own = self.folder / "own.json"
        own.write_text('{"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "2"}]}]}')
        tool(f"{ctest} --resource-spec-file {own}")
        self.assertEqual(cards_used(), ["3", "3", "3"])
        self.assertEqual(len(re.findall(r"\(Skipped\)", tool(ctest, CUDA_VISIBLE_DEVICES=""))), 3)


if __name__ == "__main__":
    unittest.main()
