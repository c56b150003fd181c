"""What a run does to the files and the earlier results in its --out."""

import re
import shutil
import unittest
from pathlib import Path

from runs import ADD, SUB, RunTest

ON_HOST = f"run --backend host {ADD}"
DRAWS = "run --backend host --reruns 0 --fault last-element-unwritten channels/lanes/rgb888/global-ramp"


def on_mock(cases: str, mistakes: str = "") -> str:
    return f"run --device cpu --backend 'mock_adapter.py {mistakes}' {cases}"


class FolderTest(RunTest):
    def setUp(self) -> None:
        super().setUp()
        self.out = self.folder / "lockstep-results"
        self.environment["CUDA_VISIBLE_DEVICES"] = "-1"

    def files(self) -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in self.out.rglob("*") if file.is_file()}

    def put(self, name: str) -> Path:
        file = self.out / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
        return file


class UsersFiles(FolderTest):
    def test_one_with_a_name_that_the_run_needs_stops_it(self) -> None:
        for name in ("journal", "report.json", "report.draft"):
            file = self.put(f"host/{name}")
            for option in ("", "--resume", "--clean"):
                self.lockstep(f"{ON_HOST} {option}", 2, name, "Lockstep did not write")
            self.assertEqual(self.files(), {file: b"mine"})
            file.unlink()

    def test_a_report_that_is_cut_short_is_still_ours(self) -> None:
        self.lockstep(ON_HOST, 0)
        file = self.out / "host/report.json"
        for size, zeros in ((0, 0), (1, 0), (18, 0), (18, 4096), (24, 0), (100, 0)):
            file.write_bytes(file.read_bytes()[:size] + bytes(zeros))
            self.lockstep(f"{ON_HOST} --resume", 0, "resumed: 1 of 1")
        for mine in (b'{"schema":1}', '{"mine": 1}'.encode("utf-16-le")):
            file.write_bytes(mine)
            self.lockstep(f"{ON_HOST} --resume", 2, "Lockstep did not write")
            self.assertEqual(file.read_bytes(), mine)

    def test_only_our_own_pictures_are_removed_or_replaced(self) -> None:
        self.lockstep(DRAWS, 1)
        expected, actual, _ = (self.out / "host" / path for path in self.report()["cases"][0]["pictures"])
        holiday = self.put("host/pictures/holiday/a.jpg")
        copy = Path(shutil.copy(expected, holiday.parent))
        actual.write_bytes(actual.read_bytes() + b"my notes")
        mine = {file: file.read_bytes() for file in (holiday, copy, actual)}

        self.lockstep(DRAWS, 1)
        pictures = [self.out / "host" / path for path in self.report()["cases"][0]["pictures"]]
        self.assertEqual([file.read_bytes()[:4] for file in pictures], [b"\x89PNG"] * 3)
        self.assertNotIn(actual, pictures)
        self.lockstep(ON_HOST, 0)
        self.assertEqual(
            {file: text for file, text in self.files().items() if "pictures" in file.parts}, mine
        )

    def test_clean_removes_other_targets_and_nothing_of_the_users(self) -> None:
        self.lockstep(DRAWS, 1)
        shutil.copytree(self.out / "host", self.out / "saved")
        self.put("host/notes.txt")
        mine = {file for file in self.files() if "saved" in file.parts or file.name == "notes.txt"}
        self.lockstep(on_mock(ADD) + " --clean", 0)
        self.assertEqual({file for file in self.files() if "mock-cpu" not in file.parts}, mine)


class OtherCases(FolderTest):
    def test_their_failures_stay_on_the_page_until_they_are_run_again(self) -> None:
        self.lockstep(on_mock(SUB, "negative-a"), 1)
        self.lockstep(on_mock(SUB, "negative-a"), 1)
        self.assertNotIn("warning", self.output)
        self.lockstep(
            on_mock(ADD), 0, "replaces the earlier results of 1 other case", "keeps the earlier failures"
        )
        self.lockstep(on_mock(ADD), 0, "keeps the earlier failures")
        self.lockstep("report lockstep-results --out red", 1, SUB)
        self.lockstep(on_mock(SUB), 0)
        self.lockstep("report lockstep-results --out green", 0)
        self.assertEqual({file.name for file in self.out.glob("*/*")}, {"journal", "report.json"})

    def test_so_do_those_of_a_killed_run_until_they_are_cleaned_away(self) -> None:
        self.kill_once_hung(on_mock(f"{ADD} {SUB} -j1", "negative-a@add hangs"), "first")
        self.lockstep(on_mock(SUB), 0)
        self.lockstep("report lockstep-results --out red", 1, ADD)
        self.lockstep(on_mock(SUB) + " --clean", 0)
        self.lockstep("report lockstep-results --out green", 0)


class Refusals(FolderTest):
    def test_the_earlier_report_is_marked_and_keeps_its_results(self) -> None:
        for options, status in [
            ("--device all --require-gpu", 2),
            ("--backend nvrtc --toolkit gone", 2),
            ("--backend nvcc --toolkit tmp", 2),
            ("--skip-without-gpu", 77),
        ]:
            self.lockstep(ON_HOST, 0)
            before = self.report()
            self.lockstep(f"run {ADD} {options}", status)
            self.assertIn("a later run did not start", self.report()["stopped"])
            self.assertEqual(self.report() | {"stopped": None}, before)
        self.lockstep("report lockstep-results --out site", 2)

    def test_a_slip_of_usage_costs_nothing(self) -> None:
        self.lockstep(ON_HOST, 0)
        before = self.files()
        for slip in (
            "--sed 1",
            "intger/*",
            "--arch 80",
            "--dialect no.toml",
            "--expect no.toml",
            "--python p",
        ):
            self.lockstep(f"{ON_HOST} {slip} --clean", 2)
        self.lockstep(f"{ON_HOST} --resume --seed 1", 2)
        self.assertEqual(self.files(), before)

    def test_another_machines_report_is_left_only_if_it_is_tonights(self) -> None:
        self.lockstep(ON_HOST, 0)
        file = self.out / "host/report.json"
        file.write_text(re.sub(r'"host":"[^"]*"', '"host":"another"', file.read_text()))
        self.lockstep(f"run {ADD} --require-gpu", 2)
        self.assertIsNone(self.report()["stopped"])
        file.write_text(re.sub(r'"started":"\d+', '"started":"2020', file.read_text()))
        self.lockstep(f"run {ADD} --require-gpu", 2)
        self.assertIsNotNone(self.report()["stopped"])

    def test_so_is_one_that_cannot_be_resumed_until_it_can(self) -> None:
        dialect = self.folder / "mine.toml"
        base = self.folder / "base.toml"
        dialect.write_text("schema = 1\nname = 'mine'\nextends = 'base.toml'\n")
        run = on_mock(ADD, "dialect=mine.toml") + " --resume"
        for spoil in (base.unlink, lambda: base.write_text("schema = 1\nname = 'other'\n")):
            base.write_text("schema = 1\nname = 'base'\n")
            self.lockstep(run, 0)
            self.assertIsNone(self.report()["stopped"])
            spoil()
            self.lockstep(run, 2)
            self.assertIn("could not resume", self.report()["stopped"])


class EmptyTargets(FolderTest):
    def test_one_is_not_green_beside_another_unless_that_is_accepted(self) -> None:
        run = on_mock(SUB, "lacks")
        self.lockstep(f"{run} --backend host", 2, "nothing was judged or compiled on mock-cpu")
        self.lockstep(f"{run} --backend host --skip-unsupported", 0)
        self.lockstep(f"{run} --skip-unsupported", 77)
        self.lockstep(on_mock(SUB, "no-library") + " --skip-unsupported", 2)


if __name__ == "__main__":
    unittest.main()
