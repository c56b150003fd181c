"""`lockstep report`, as its users run it. LOCKSTEP_BIN is the folder of the programs."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from farm import ADD, DIV, MARKUP, SIN, CommandTest, benchmarks, card_name, case, on_card, target_name

HERE = Path(__file__).resolve().parent
STOPPED = {"stopped": "it was interrupted"}


class Comparing(CommandTest):
    def test_each_status_gives_its_exit_status(self) -> None:
        failing = ("fail", "flaky", "crash", "timeout", "fixed")
        for status in (*failing, "pass", "known", "compiled", "unsupported", "skipped"):
            with self.subTest(status):
                self.put("now", on_card(0, [case(ADD), case(DIV, status)]))
                fails = status in failing
                self.merge("now", int(fails), f"{2 if status == 'pass' else 1} {status}")
                self.assertEqual(self.junit().get("failures"), str(int(fails)))
                self.assertEqual(self.junit()[0].get("skipped"), str(int(not fails and status != "pass")))

    def test_a_night_that_tested_nothing_is_not_clean(self) -> None:
        self.put("now", on_card(0, [case(ADD, "skipped"), case(DIV, "unsupported")]))
        self.merge("now", 2, "Nothing was tested", "no GPU was tested")
        self.assertEqual(self.junit().get("errors"), "1")

    def test_what_each_change_of_a_case_means_against_runs_and_against_their_site(self) -> None:
        for before, now, status, headline in [
            (["pass"], ["fail"], 1, "1 new failure"),
            (["known"], ["fail"], 1, "1 new failure"),
            (["known"], ["fixed"], 1, "1 new failure"),
            (["fail"], ["crash"], 1, "1 new failure"),
            (["fail", "a"], ["fail", "b"], 1, "1 new failure"),
            ([], ["fail"], 1, "1 new failure"),
            (["fail", "a,b"], ["fail", "b"], 0, "No new failures, 1 older failure"),
            (["fail"], ["fail", "a"], 0, "No new failures, 1 older failure"),
            (["fail"], ["pass"], 0, "No failures, 1 case fixed"),
            (["known"], ["pass"], 0, "No failures, 1 case fixed"),
            (["flaky"], ["pass"], 0, "No failures"),
            (["fail"], ["known"], 0, "No failures"),
            (["skipped"], ["skipped"], 0, "No failures"),
            (["fail"], ["skipped"], 1, "1 case missing"),
            (["pass"], ["unsupported"], 1, "1 case missing"),
            (["pass"], [], 1, "1 case missing"),
        ]:
            with self.subTest(before=before, now=now):
                for night, result in (("before", before), ("now", now)):
                    self.put(night, on_card(0, [case(DIV, *result), case(ADD)] if result else [case(ADD)]))
                self.merge("now --baseline before", status, f"{headline}\n1 report")
                against_runs = self.output
                self.program("lockstep", "report before --out site")
                self.merge("now --baseline site", status)
                self.assertEqual(self.output, against_runs)

    def test_wrong_values_hide_no_new_error_nor_it_them(self) -> None:
        error = case(DIV, "fail", mismatched=0, message="it does not compile")
        for night, result in (("error", error), ("wrong", case(DIV, "fail", "a")), ("again", error)):
            self.put(night, on_card(0, [result]))
        self.merge("error --baseline wrong", 1, "1 new failure")
        self.merge("again --baseline site", 0, "1 older failure")
        self.merge("wrong --baseline site", 1, "1 new failure")

    def test_other_random_inputs_fix_nothing(self) -> None:
        drawn = [case(DIV, "fail", seeded=True), case(SIN, "known", seeded=True), case(ADD, "fail")]
        self.put("before", on_card(0, drawn))
        self.program("lockstep", "report before --out old")
        for seed, fixed in ((0, "3 cases fixed"), (1, "1 case fixed")):
            self.put("now", on_card(0, [case(DIV), case(SIN), case(ADD)], seed=seed))
            for baseline in ("before", "old", "old/merged.json"):
                self.merge(f"now --baseline {baseline}", 0, fixed)

    def test_new_failures_are_grouped_by_cause_beside_what_changed(self) -> None:
        for card in range(3):
            self.put("before", on_card(card, [case(ADD), case(DIV), case(SIN)], driver="12.9"))
            cases = [case(ADD, "fail", "rare,common"), case(DIV, "fail", "common"), case(SIN, "fail")]
            self.put("now", on_card(card, cases, driver="13.0" if card else "12.9"))
        self.merge("now --baseline before", 1, "Wrong values in float/sin, with no known cause")
        self.assertEqual(
            self.output.splitlines()[:5],
            [
                "New failures",
                "  common: About common",
                "    6 cases on 3 targets, in integer/add; integer/div_floor",
                "    changed: driver: 12.9 → 13.0 on 2 targets",
                "    Likely the software: sibling cards fail alike.",
            ],
        )

    def test_no_pass_in_another_run_hides_a_failure(self) -> None:
        self.put("a", on_card(0, [case(ADD, "fail"), case(DIV, "skipped")]))
        self.put("b", on_card(0, [case(ADD), case(DIV)], started="2027-01-01T00:00:00Z"))
        for order in ("a b", "b a", "a b a ."):
            self.merge(order, 1, "2 reports of 1 target", "1 pass, 1 fail,", "passed in another run")

    def test_replays_and_a_baseline_inside_a_night_are_no_part_of_it(self) -> None:
        self.put("now/rack/node", on_card(0, [case(ADD)]))
        self.put("now/rack/node/replay", on_card(0, [case(ADD, "fail")]))
        self.put("now/yesterday", on_card(0, [case(ADD, "fail")]))
        (self.folder / "now/rack/loop").symlink_to("..")
        self.merge("now --baseline now/yesterday", 0, "1 case fixed", "1 report of", "leaves out 1 replay")

    def test_only_a_card_that_parts_from_true_siblings_is_suspect(self) -> None:
        for card in range(3):
            self.put(
                "now", on_card(card, [case(ADD, "fail" if card == 1 else "pass"), case(DIV, "fail", "a")])
            )
        self.put("now", on_card(3, [case(ADD, "fail")], driver="13.1"))
        self.put("now", on_card(4, [case(ADD, "fail")], device="NVIDIA H100"))
        self.put("now", on_card(5, [case(ADD, "fail", seeded=True)], seed=1))
        for card, status in ((6, "fail"), (7, "known"), (8, "known")):
            self.put("now", on_card(card, [case(SIN, status)]))
        self.merge(
            "now", 1, "1 suspect card", f"Suspect cards\n  {card_name(1)} (NVIDIA H200 in node0) fails 1 case"
        )


class Missing(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.put("now", on_card(0, [case(ADD)]))
        self.put("before", on_card(0, [case(ADD)]))

    def expect_missing(self, saying: str, count: str = "1 run") -> None:
        self.merge("now", 2, f"{count} missing", saying)
        self.assertNotEqual(self.junit().get("errors"), "0")
        self.assertIn(saying, (self.folder / "site/summary.md").read_text())
        self.merge("now --baseline before", 1, f"{count} missing", saying)

    def test_a_damaged_report(self) -> None:
        whole = json.dumps(on_card(1, [case(ADD)]))
        for text, saying in [
            ("", "it is empty"),
            (whole[:-20], "cut short"),
            (whole + "\0junk", "zero bytes"),
            (whole + whole, "line 1 is not JSON"),
            ("[" * 100_000, "nested more than 32"),
            ("[]", "it has no cases"),
            (whole.replace('"schema": 1', '"schema": 2'), "has schema 2"),
            (whole.replace('"pass"', '"passs"'), "unknown status"),
            (whole.replace('"judged": 10', '"judged": "10"'), "lacks its id, its status or a count"),
            (whole.replace('"judged": 10', '"judged": 0'), "is a pass with 0 values judged"),
            (whole.replace('"mismatched": 0', '"mismatched": 3'), "and 3 wrong"),
            (whole.replace('"cases": [', '"cases": [1, '), "is no object"),
            (json.dumps(on_card(1, [case(ADD, "fail", witness=1)])), "not a case's result"),
        ]:
            with self.subTest(saying):
                self.write(f"now/{target_name(1)}/report.json", text)
                self.expect_missing(saying)

    def test_a_folder_with_no_report(self) -> None:
        (self.folder / "now/logs").mkdir()
        (self.folder / f"now/node/{target_name(1)}/pictures").mkdir(parents=True)
        self.expect_missing("the target's folder has no report")
        self.merge("before now/logs", 2, "the folder holds no report")

    def test_a_stopped_run_until_another_finishes_it(self) -> None:
        self.put("now", on_card(1, [case(ADD), case(DIV, "skipped")], **STOPPED))
        self.expect_missing("it was interrupted (the target lacks 1 case)")
        self.put("now/again", on_card(1, [case(ADD)]))
        self.expect_missing("it was interrupted")
        self.put("now/again", on_card(1, [case(ADD), case(DIV)]))
        self.merge("now", 0)

    def test_a_shard_of_one_card(self) -> None:
        for card, shard in ((1, "1/2"), (1, "2/2"), (2, "1/2")):
            self.put("now", on_card(card, [case(ADD if shard == "1/2" else DIV)], shard=shard))
        self.expect_missing("no report for shard 2 of 2")
        self.write(f"now/{target_name(2)}.2of2/report.json", "")
        self.expect_missing("it is empty")

    def test_a_shard_of_those_that_cards_share_out(self) -> None:
        self.put("now", on_card(1, [case(ADD)], shard="1/3"))
        self.put("now", on_card(2, [case(DIV)], shard="3/3"))
        self.expect_missing("no report for shard 2 of 3")
        self.put("now", on_card(3, [case(SIN)], shard="2/3"))
        self.merge("now", 0)

    def test_shards_may_move_between_cards_but_not_lose_a_case(self) -> None:
        for night, first, second in (("before", 1, 2), ("now", 2, 1)):
            self.put(night, on_card(first, [case(ADD), case(SIN)], shard="1/2"))
            self.put(night, on_card(second, [case(DIV)], shard="2/2"))
        self.merge("now --baseline before", 0, "shard: 1/2 → 2/2")
        self.put("now", on_card(2, [case(ADD)], shard="1/2"))
        self.merge("now --baseline before", 1, "1 case missing", SIN)

    def test_a_card_whose_report_in_the_baseline_was_damaged(self) -> None:
        self.write(f"before/{target_name(9)}/report.json", "{")
        self.merge("before", 2)
        for baseline in ("site", "before"):
            self.merge(f"now --baseline {baseline}", 1, "1 run missing", "no sound one in the baseline")

    def test_two_cards_under_one_name_are_two_targets(self) -> None:
        for card in (1, 2):
            report = on_card(card, [case(ADD)])
            report["target"]["name"] = "gpu"
            self.write(f"before/{card}/report.json", report)
        shutil.copytree(self.folder / "before/1", self.folder / "now/1")
        self.merge("now --baseline before", 1, "1 run missing", f"gpu-{card_name(2)}")

    def test_a_card_that_the_baseline_had(self) -> None:
        self.put("before", on_card(9, [case(ADD), case(DIV, "fail")]))
        self.merge("now --baseline before", 1, "1 run missing\n", "on node1, and has no report", "2 missing")

    def test_what_was_meant_to_run(self) -> None:
        self.put("now/job", on_card(8, [case(ADD)], host="node1.example.org"))
        met = [
            {"host": "node1", "folder": "job", "cards": 1},
            {"target": target_name(0)},
            {"backend": "nvrtc"},
        ]
        self.write("now/expected.json", {"schema": 1, "expected": met})
        self.merge("now", 0)
        for entry, saying in [
            ({"host": "node", "note": "it was drained"}, "has no report: it was drained"),
            ({"host": "node0", "folder": "job"}, "folder job, host node0"),
            ({"host": "node0", "cards": 8}, "8 cards were meant to run, and 1 reported"),
            ({"host": "node0", "lost": "its job was killed"}, "its job was killed"),
            ({"hosts": "node0"}, "the nearest is 'host'"),
            ({"host": 7}, "has the wrong type"),
            ({"cards": -1}, "has the wrong type"),
            ({"cards": 1.5}, "has the wrong type"),
        ]:
            with self.subTest(saying):
                self.write("now/expected.json", {"schema": 1, "expected": [*met, entry]})
                self.expect_missing(saying)


class Formats(CommandTest):
    def test_bad_usage_is_one_line_and_spoils_no_site(self) -> None:
        self.put("now", on_card(0, [case(ADD)]))
        self.merge("now", 0)
        page = (self.folder / "site/index.html").read_bytes()
        self.write("torn/merged.json", (self.folder / "site/merged.json").read_text()[:-9])
        self.write("empty/notes.txt", "")
        for words, saying in [
            ("", "needs a folder"),
            ("nowhere", "cannot read nowhere"),
            ("now --baseline nowhere", "cannot read nowhere"),
            ("now --baseline empty", "holds no report"),
            ("now --baseline torn", "merged.json is damaged"),
            ("now --baseline ./now/", "compared with itself"),
            (f"now --baseline now/{target_name(0)}/report.json", "compared with itself"),
        ]:
            self.merge(words, 2, saying)
            self.assertEqual(self.output.count("\n"), 1)
            self.assertEqual((self.folder / "site/index.html").read_bytes(), page)

    def test_a_report_reads_however_it_was_saved(self) -> None:
        text = json.dumps(
            on_card(0, [case(ADD, "fail", "café")]), indent=2, ensure_ascii=False, sort_keys=True
        )
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.write("now/host/report.json", text.replace("\n", "\r\n").encode(encoding))
            self.merge("now", 1, "café: About café")

    def test_text_stays_text(self) -> None:
        cases = [case(MARKUP, "crash", message=f"{MARKUP}\n```\n# {MARKUP}"), case(ADD, "fail", MARKUP)]
        self.write("now/a/report.json", on_card(0, cases, driver=MARKUP, stopped=MARKUP))
        self.put("before", on_card(0, [case(ADD)]))
        self.merge("now --baseline before", 1, "<img src=x")
        self.assertNotRegex(self.output, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        self.assertIn(MARKUP[:60], [str(test.get("name"))[:60] for test in self.junit().iter("testcase")])
        comment = (self.folder / "site/summary.md").read_text()
        prose = re.sub(r"(?ms)^ {4}(`{3,})text$.*?^ {4}\1$", "", comment)
        prose = re.sub(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", prose)
        self.assertIn("<img src=x", comment)
        self.assertNotRegex(prose, r"[<@`\[]")

    def test_a_large_night_fits_a_comment_and_a_ci_server(self) -> None:
        passes = [case(f"integer/add/i32/{n}") for n in range(10_000)]
        for card in range(11):
            crashes = [case(f"a/{'b' * 900}{n}", "crash", message=f"{n}{'`' * 5000}") for n in range(30)]
            self.put("now", on_card(card, passes + crashes))
        self.merge("now", 1, "330 failures", "110,000 pass")
        self.assertLess((self.folder / "site/summary.md").stat().st_size, 60_000)
        self.assertEqual([self.junit().get(count) for count in ("tests", "failures")], ["341", "330"])
        self.assertEqual(len(list(self.junit().iter("testcase"))), 341)

    def test_benchmarks_are_flagged_only_beyond_their_noise(self) -> None:
        steady, noisy = [99.0, 100.0, 101.0], [70.0, 100.0, 130.0]
        for night in ("before", "now"):
            self.put(night, on_card(0, [case(ADD)]))
        self.write("before/any.json", benchmarks({**dict.fromkeys("abcde", steady), "noisy": noisy}))
        rates = {"a": [79.0, 80.0, 81.0], "b": [149.0, 150.0, 151.0], "c": [96.0] * 3, "d": [10.0]}
        self.write("now/any.json", benchmarks({**rates, "noisy": [59.0, 60.0, 61.0]}))
        self.program("lockstep", "report before --out earlier")
        for baseline in ("before", "earlier"):
            self.merge(
                f"now --baseline {baseline}",
                0,
                "2 within noise, 1 faster, 1 missing, 1 noise unknown, 1 slower",
            )
            self.assertRegex(self.output, r"\n  a on \S+: 20% slower.*\n  b on \S+: 50% faster.*\n\n")
        self.write("now/benchmarks.json", "")
        self.merge("now", 2, "the file of benchmarks is damaged")

    def test_google_benchmarks_nan_is_read_unless_it_is_a_throughput(self) -> None:
        self.put("now", on_card(0, [case(ADD)]))
        document = benchmarks({'a \\" NaN': [1.0]})
        document["benchmarks"][0] |= {"cv": float("nan"), "low": float("-inf")}
        self.write("now/benchmarks.json", document)
        self.merge("now", 0)
        self.assertIn("NaN", (self.folder / "site/site-data/benchmarks.js").read_text())
        self.write("now/benchmarks.json", benchmarks({"a": [float("nan")]}))
        self.merge("now", 2, "a throughput is not a finite number")

    def test_it_reads_what_lockstep_bench_writes(self) -> None:
        words = "--backend host --benchmark_filter=picture/right --benchmark_repetitions=3"
        words += " --benchmark_min_time=0.001"
        for night, more in (("before", ""), ("now", "--benchmark_report_aggregates_only")):
            self.put(night, on_card(0, [case(ADD)]))
            self.assertEqual(
                self.program("lockstep-bench", f"{words} {more} --benchmark_out={night}/a.json"), 0
            )
        self.merge("now --baseline before", 0)
        self.assertRegex(self.output, r"Benchmarks\n  1 (within noise|slower|faster)\n")


def closed(schema: Any) -> Any:
    """The same, but refusing the fields that it does not list."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "required" in schema else inner


class Schema(CommandTest):
    def test_a_kept_report_of_each_schema_still_opens(self) -> None:
        self.write("old/report.json", (HERE / "schema-1/report.json").read_bytes())
        self.merge(
            "old",
            1,
            "1 pass, 1 fail, 1 unsupported",
            "formula-overflows",
            "out = div_floor(a, b)",
            "replay: ",
        )

    def test_so_does_a_kept_merged_json(self) -> None:
        """It has a case in each state, named after it. They are stored as numbers."""
        shutil.copy(HERE / "schema-1/merged.json", self.folder)
        states = [
            "pass",
            "fail",
            "flaky",
            "known",
            "fixed",
            "crash",
            "timeout",
            "compiled",
            "unsupported",
            "skipped",
        ]
        self.write("now/a.json", benchmarks({"add": [49.0, 50.0, 51.0]}))
        self.put("now", on_card(0, [case(one, one, "a") for one in states], driver="13.1"))
        self.merge(
            "now --baseline merged.json",
            1,
            "\n1 run missing, 5 older failures, 1 benchmark slower\n",
            f"{target_name(1)}: it has no report, and had no sound one",
            "driver: 13.0 → 13.1",
        )
        self.put("now", on_card(0, [case(one) for one in states]))
        self.merge("now --baseline merged.json", 1, "5 cases fixed", "a: About a")

    def test_so_does_a_kept_expected_json(self) -> None:
        self.write("now/expected.json", (HERE / "schema-1/expected.json").read_bytes())
        self.put("now/job", on_card(0, [case(ADD)], shard="1/1"))
        self.merge("now", 2, "2 runs missing", "8 cards were meant to run, and 1 reported: see", "pre-empted")

    @unittest.skipUnless(shutil.which("jsonschema"), "it needs python3-jsonschema")
    def test_real_reports_have_the_published_form_and_no_other_field(self) -> None:
        self.run_on_host(
            f"{ADD} float/log1p/f32/ties texture/fetch/u8x1/linear --fault log1p-adds-first --out a", 1
        )
        self.run_on_host("channels/lanes/rgba8888/global-ramp --fault lanes-reversed --out b", 1)
        self.run_on_host("integer/byteswap/u32/edges --fault kernel-does-not-compile --shard 1/2 --out c", 1)
        self.assertEqual(self.program("lockstep", f"run {ADD} --backend /bin/false --device cpu --out d"), 2)
        reports = [*self.folder.glob("[a-d]/*/report.json"), HERE / "schema-1/report.json"]
        self.assertEqual(len(reports), 5)
        schema = self.write(
            "schema.json", closed(json.loads((HERE.parents[2] / "docs/report.schema.json").read_text()))
        )

        def validate(files: list[Path]) -> subprocess.CompletedProcess[str]:
            command = ["jsonschema", *(f"--instance={file}" for file in files), str(schema)]
            return subprocess.run(command, capture_output=True, text=True)

        self.assertEqual((verdict := validate(reports)).returncode, 0, verdict.stderr)
        self.assertEqual(
            validate([self.write("bad.json", on_card(0, [case(ADD, mismatched=1)]))]).returncode, 1
        )

    def test_a_plot_is_bounded_and_keeps_the_worst(self) -> None:
        self.run_on_host("float/log1p/f32/random float/sin/f32/random --fault log1p-adds-first --out a", 1)
        cases = {
            one["status"]: one
            for one in json.loads((self.folder / "a/host/report.json").read_text())["cases"]
        }
        self.assertNotIn("plot", cases["pass"])
        plot = cases["fail"]["plot"]
        self.assertEqual([plot["expression"], len(plot["wrong"]), len(plot["right"])], ["log1p(a)", 120, 80])
        self.assertEqual(max(error for _, error in plot["wrong"]), cases["fail"]["worst"]["ulp"])
        # The dialect allows 1 ULP from the rounded result, and this fault hurts only small inputs.
        self.assertLessEqual(max(error for _, error in plot["right"]), 1.5)
        self.assertLess(max(abs(x) for x, error in plot["wrong"] if error > 100), 0.01)


if __name__ == "__main__":
    unittest.main()
