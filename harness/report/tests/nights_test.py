"""`lockstep report` and `accept`, from night to night. LOCKSTEP_BIN is the folder of the programs."""

import datetime
import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from farm import ADD, DIV, SIN, CommandTest, Json, card_name, case, on_card, target_name

HERE = Path(__file__).resolve().parent


def on_cpu(host: str, cases: list[Json], name: str = "numpy", **more: object) -> Json:
    target = {"name": f"{name}-cpu", "backend": name, "device": "CPU", "arch": "x86-64", "reach": "native"}
    return on_card(0, cases, host=host, **more) | {"target": target | {"gpu": False}}


def sound(card: int = 0, **more: object) -> Json:
    return on_card(card, [case(ADD), case(DIV)], **more)  # type: ignore[arg-type]


def error(line: str, count: int = 1) -> Json:
    return case(DIV, "fail", mismatched=0, errors={line: {"count": count, "on_fixed_inputs": count}})


class Nights(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.clock = datetime.datetime(2026, 1, 1)
        self.draws = random.Random(0)

    def runs(self, folder: str, reports: list[Json], hours: int = 24) -> None:
        """Writes them as if they ran that long after the last."""
        self.clock += datetime.timedelta(hours=hours)
        for report in reports:
            cases = [one | {"seconds": self.draws.random()} for one in report["cases"]]
            times = {"started": f"{self.clock:%FT%TZ}", "seconds": self.draws.random(), "cases": cases}
            self.put(f"{folder}/{report['host']}", report | times)

    def lockstep(self, words: str, status: int, *sayings: str) -> str:
        self.assertEqual(self.program("lockstep", words), status, self.output)
        for saying in sayings:
            self.assertIn(saying, self.output)
        return self.output

    def start_anew(self) -> None:
        for path in self.folder.iterdir():
            shutil.rmtree(path)


class Losses(Nights):
    # The ways in which one night follows another: each one's baseline and --out.
    CHAINS = (("s{last}", "s{now}"), ("site", "site"), ("n{last}", "site"), ("n{last}", "s{now}"))

    def night(
        self, chain: tuple[str, str], now: int, reports: list[Json], status: int, *sayings: str
    ) -> None:
        """Each is merged twice, with one answer."""
        self.runs(f"n{now}", reports)
        baseline, self.site = (part.format(last=now - 1, now=now) for part in chain)
        self.command = f"report n{now} --out {self.site}" + (f" --baseline {baseline}" if now else "")
        first = self.lockstep(self.command, status, *sayings)
        self.assertEqual(self.lockstep(self.command, status), first)

    def paste(self) -> None:
        (line,) = [one for one in self.output.splitlines() if one.strip().startswith("lockstep accept")]
        self.lockstep(" ".join(shlex.split(line)[1:]) + " --why=retired", 0, "accepted: ")

    def expect_loss(self, whole: list[Json], less: list[Json], saying: str, chains: int = 4) -> None:
        for chain in self.CHAINS[:chains]:
            with self.subTest(saying, chain=chain):
                self.start_anew()
                self.night(chain, 0, whole, 0)
                self.night(chain, 1, less, 1, saying)
                for now in (2, 3):
                    self.night(chain, now, less, 1, saying)
                    self.assertNotEqual(self.junit(self.site).get("errors"), "0")
                self.night(chain, 4, whole, 0)
                self.night(chain, 5, less, 1)
                self.paste()
                self.night(chain, 6, less, 0, "Accepted losses", ": retired")
                self.night(chain, 7, less, 0)
                # What has come back can be lost again.
                self.night(chain, 8, whole, 0)
                self.night(chain, 9, less, 1)

    def test_a_case_that_covers_less(self) -> None:
        for result, saying in [
            ([], "in no report now"),
            ([case(DIV, "skipped")], "is now skipped"),
            ([case(DIV, "unsupported", judged=9, lacks=True)], "is now unsupported"),
            ([case(DIV, "compiled")], "is now compiled"),
            ([case(DIV, lacks=True)], "lacks a part"),
            ([case(DIV, "known", lacks=True)], "lacks a part"),
            ([case(DIV, judged=9, unjudged=1)], "fewer values"),
            ([case(DIV, judged=4, seeded=True)], "fewer values"),
            ([case(DIV, judged=12, seeded=True, judged_on_fixed_inputs=9)], "fewer values"),
        ]:
            self.expect_loss([sound()], [on_card(0, [case(ADD), *result])], saying, 1 if result else 4)

    def test_a_card_that_is_gone(self) -> None:
        self.expect_loss([sound(), sound(9)], [sound()], "on node1, and has no report")

    def test_a_machine_that_is_gone_beside_another_with_its_target(self) -> None:
        both = [on_cpu(host, [case(ADD)]) for host in "ab"]
        self.expect_loss(both, both[:1], "no report from b")

    def test_a_machine_that_stops_beside_another_with_its_target(self) -> None:
        both = [on_cpu(host, [case(ADD)]) for host in "ab"]
        stopped = on_cpu("b", [case(ADD, "skipped")], stopped="no python")
        self.expect_loss(both, [both[0], stopped], "the run on b stopped")
        self.start_anew()
        self.night(self.CHAINS[0], 0, [both[0], stopped], 2, "the run on b stopped")
        self.night(self.CHAINS[0], 1, both[:1], 1, "no report from b")

    def test_a_target_that_judges_nothing(self) -> None:
        idle = on_cpu("a", [case(ADD, "unsupported")])
        self.expect_loss([sound(), on_cpu("a", [case(ADD)])], [sound(), idle], "judged and compiled nothing")
        for other in (sound(), on_cpu("b", [case(ADD)])):
            self.start_anew()
            self.night(self.CHAINS[0], 0, [other, idle], 2, "nothing on a")

    def test_a_target_on_which_all_crashes_is_never_an_older_failure(self) -> None:
        reports = [sound(), on_cpu("a", [case(ADD, "crash", judged=0)])]
        for now in range(3):
            self.night(self.CHAINS[0], now, reports, 1, "judged and compiled nothing")

    def test_a_card_that_had_every_shard_and_now_shares_them(self) -> None:
        def shard(card: int, number: int) -> Json:
            return on_card(card, [case((ADD, DIV)[number - 1])], shard=f"{number}/2")

        every = [shard(card, number) for card in (0, 1) for number in (1, 2)]
        self.expect_loss(every, [shard(0, 1), shard(1, 2)], "2 cases missing")

    def test_a_case_that_is_lost_as_its_shard_moves(self) -> None:
        before = [on_card(0, [case(ADD), case(SIN)], shard="1/2"), on_card(1, [case(DIV)], shard="2/2")]
        after = [
            on_card(1, [case(ADD), case(SIN, "skipped")], shard="1/2"),
            on_card(0, [case(DIV)], shard="2/2"),
        ]
        self.expect_loss(before, after, "is now skipped")

    def test_a_suspect_card_even_when_its_siblings_have_other_software(self) -> None:
        def cards(driver: str) -> list[Json]:
            return [
                sound(0, driver=driver),
                sound(1, driver=driver),
                on_card(2, [case(ADD), case(DIV, "fail")]),
            ]

        for chain in self.CHAINS:
            self.start_anew()
            self.night(chain, 0, cards("13.0"), 1)
            for now, driver in ((1, "13.0"), (2, "13.1"), (3, "13.1")):
                self.night(chain, now, cards(driver), 1, "\n1 suspect card, 1 older failure")
            self.paste()
            for now in (4, 5):
                self.night(chain, now, cards("13.0"), 0, "a suspect card's failure of 1 case")

    def test_a_node_that_is_no_longer_asked_for(self) -> None:
        chain = self.CHAINS[0]
        for entry, status in (({"host": "b"}, 2), ({"node": "b", "backend": "nvrtc"}, 0)):
            self.start_anew()
            self.write("n0/expected.json", {"schema": 1, "expected": [entry]})
            self.night(chain, 0, [sound()], status)
            for now in (1, 2):
                self.night(chain, now, [sound()], 1, "node b: it was meant to run before")
            self.paste()
            self.night(chain, 3, [sound()], 0)

    def test_a_crash_between_forgives_no_loss(self) -> None:
        for chain in self.CHAINS:
            self.start_anew()
            self.night(chain, 0, [sound()], 0)
            for now, status in ((1, 1), (2, 0)):
                self.night(chain, now, [on_card(0, [case(ADD), case(DIV, "crash", judged=0)])], status)
            self.night(chain, 3, [on_card(0, [case(ADD), case(DIV, judged=9)])], 1, "fewer values")

    def test_an_older_failure_hides_no_loss(self) -> None:
        self.night(self.CHAINS[0], 0, [on_card(0, [case(DIV, "fail")])], 1)
        for now in (1, 2):
            self.night(self.CHAINS[0], now, [on_card(0, [case(DIV, "fail", lacks=True)])], 1, "covering less")

    def test_what_is_no_loss(self) -> None:
        unnamed = on_cpu("a", [case(ADD, "skipped")], "adapter-0123abcd", stopped="no python")
        unnamed["target"]["reach"] = "none"
        checks = "runtime/start/none/threads"
        for before, status, now in [
            ([sound()], 0, [on_card(0, [case(ADD), case(DIV), case(SIN, "unsupported")])]),
            (
                [on_card(0, [case(ADD, seeded=True)])],
                0,
                [on_card(0, [case(ADD, judged=3, seeded=True)], seed=1)],
            ),
            ([on_card(0, [case(checks)])], 0, [on_card(0, [case(checks, judged=3)])]),
            (
                [on_card(0, [case(ADD, "fail", judged=0, mismatched=0)])],
                1,
                [on_card(0, [case(ADD, "compiled")])],
            ),
            ([on_cpu("runner-1", [case(ADD)])], 0, [on_cpu("runner-2", [case(ADD)])]),
            ([sound()], 0, [sound(host="node5")]),
            ([unnamed], 2, [on_cpu("a", [case(ADD)], "mylib")]),
        ]:
            with self.subTest(now):
                self.start_anew()
                self.night(self.CHAINS[0], 0, before, status)
                self.night(self.CHAINS[0], 1, now, 0)

    def test_a_site_of_the_first_release_hands_its_cases_on(self) -> None:
        self.write("s0/merged.json", (HERE / "schema-1/merged.json").read_bytes())
        for now in (1, 2):
            self.night(self.CHAINS[0], now, [sound()], 1, "1 run missing, 10 cases missing")
        self.paste()
        self.night(self.CHAINS[0], 3, [sound()], 0)

    def test_an_acceptance_covers_only_what_was_named_and_seen(self) -> None:
        def less(judged: int) -> list[Json]:
            return [on_card(card, [case(ADD, judged=judged), case(SIN)]) for card in (0, 9)]

        chain = self.CHAINS[1]
        self.night(chain, 0, [on_card(card, [case(ADD), case(DIV), case(SIN)]) for card in (0, 9)], 0)
        self.lockstep("accept site *", 2, "shows no loss")
        self.night(chain, 1, less(8), 1, "2 cases missing, 2 cases covering less")
        snapshot = (self.folder / "site/merged.json").read_bytes()
        for words, saying in [
            ("site", "accept needs a site"),
            ("n1 *", "there is no n1/merged.json"),
            ("site node1 node7", "no loss is named 'node7'"),
            (f"site * --case {DIV} --case {SIN}", f"matches '{SIN}'"),
        ]:
            self.lockstep(f"accept {words}", 2, saying)
            self.assertEqual((self.folder / "site/merged.json").read_bytes(), snapshot)
        self.lockstep("accept site node1", 0, f"{target_name(9)}: the loss of 2 cases")
        self.lockstep(self.command, 1, "1 case missing, 1 case covering less, 1 acceptance")
        self.lockstep(f"accept site *{card_name(0)} --case */div_*", 0)
        self.lockstep(self.command, 1, "\n1 case covering less, 2 acceptances")
        self.lockstep("accept site *", 0)
        self.lockstep(self.command, 0, "No failures, 3 acceptances")
        self.night(chain, 2, less(8), 0)
        self.night(chain, 3, less(7), 1, "2 cases covering less")
        self.lockstep("accept site *", 0)
        self.night(chain, 4, less(6), 1, "2 cases covering less")

    def test_an_acceptance_lasts_beside_a_baseline_that_never_moves(self) -> None:
        chain = ("n0", "site")
        self.night(chain, 0, [sound(), sound(1)], 0)
        self.night(chain, 1, [sound()], 1)
        self.paste()
        for now in (2, 3):
            self.night(chain, now, [sound()], 0, "Accepted losses")

    def test_an_acceptance_on_an_older_site_hides_no_later_loss(self) -> None:
        self.night(("", "a"), 0, [sound(), sound(1)], 0)
        self.night(("a", "b"), 1, [sound()], 1)
        self.paste()
        self.night(("b", "a"), 2, [sound(), sound(1)], 0)
        self.night(("a", "b"), 3, [sound()], 1)


class OneNight(Nights):
    def test_shards_that_do_not_add_up(self) -> None:
        first = on_card(0, [case(ADD), case(SIN)], shard="1/2")
        for cases, more, saying in [
            ([DIV], {"filters": ["integer/*"]}, "no report for shard 1"),
            ([DIV], {"tier": "nightly"}, "no report for shard 1"),
            ([DIV], {"shard": "2/3"}, "no report for shard 2 of 2"),
            ([DIV], {"versions": {"lockstep": "0.2.0"}}, "from Lockstep 0.1.0 and 0.2.0"),
            ([DIV, SIN], {}, f"shards 1 and 2 both have {SIN}"),
            (["a", "b", "c"], {}, "2 in shard 1 and 3 in shard 2"),
        ]:
            for card in (0, 1):
                with self.subTest(saying, card=card):
                    self.start_anew()
                    self.runs("now", [first, on_card(card, [case(one) for one in cases], shard="2/2") | more])
                    self.merge("now", 2, saying)
        self.start_anew()
        self.runs("now", [first, on_card(0, [case(DIV)], shard="2/2")])
        self.merge("now", 0)
        self.runs("now", [on_card(1, [case(one) for one in "abc"], shard="1/2"), sound(1, shard="2/2")])
        self.merge("now", 0)
        self.runs("now", [on_card(1, [case("d")], shard="2/2")])
        self.merge("now", 2, "3 in shard 1 and 1 in shard 2")

    def test_a_stopped_run_is_finished_only_by_a_later_one_like_it(self) -> None:
        self.runs("early", [sound()])
        self.runs("now", [sound(stopped="it refused to start")])
        self.runs("seed", [sound(seed=1)])
        self.runs("part", [on_card(0, [case(ADD)])])
        self.runs("whole", [sound()])
        for other, status in (("early", 2), ("seed", 2), ("part", 2), ("whole", 0)):
            self.merge(f"now {other}", status)

    def test_no_report_is_passed_over(self) -> None:
        failing = on_card(1, [case(ADD), case(DIV, "fail")], driver="13.1")
        for path, report in [
            ("pictures/a/report.json", failing),
            ("site-data/a/report.json", failing),
            ("replay/a/report.json", failing),
            ("replay/a/report.json", on_card(1, [case(SIN, "fail")])),
            ("node1-report.json", failing),
            ("bench1.json", failing),
        ]:
            with self.subTest(path):
                self.start_anew()
                self.runs("now", [sound()])
                self.write(f"now/{path}", report)
                self.merge("now", 1, "1 failure\n2 reports")

    def test_nor_a_place_where_one_should_be(self) -> None:
        self.runs("now", [sound()])
        self.merge("now", 0)
        (self.folder / "now/node7").symlink_to("unmounted")
        self.write("now/node8/report.json.gz", "")
        self.write("now/host/journal", "")
        self.put("now/host", sound(1))
        self.write("now/node9/report.json", on_card(2, [case(ADD), case(DIV, "skipped", mismatched=1)]))
        self.merge("now", 2, "4 runs missing", "leads nowhere", "packed", "has no report", "1 wrong values")

    def test_values_that_were_not_judged_are_counted_apart(self) -> None:
        self.runs("now", [on_card(card, [case(ADD, unjudged=7), case(DIV)]) for card in (0, 1)])
        self.merge("now", 0, "40 judged, 8 allowed by the dialect, 14 not judged.")
        properties = {one.get("name"): one.get("value") for one in self.junit().iter("property")}
        self.assertEqual([properties[name] for name in ("judged", "allowed", "not judged")], ["20", "4", "7"])


class SameFailure(Nights):
    def test_what_an_older_failure_hides(self) -> None:
        def wrong(count: int, fixed: int = 0, **more: object) -> Json:
            classes = {"finite": {"count": count, "on_fixed_inputs": fixed}}
            return case(DIV, "fail", "", mismatched=count, by_class=classes, seeded=fixed != count, **more)

        line = "/tmp/lockstep-{}/k.cu({}): bad access at 0x7f{}00001000"
        for before, now, seed, is_new in [
            (wrong(2, 2), wrong(2, 2), 1, False),
            (wrong(2, 2), wrong(3, 3), 1, True),
            (wrong(2), wrong(3), 0, True),
            (wrong(2), wrong(3), 1, False),
            (wrong(5, 1), wrong(4, 2), 1, True),
            (wrong(2), wrong(2, strayed=True), 0, True),
            (error(line.format("a", 1, 11)), error(line.format("b", 22, 99)), 0, False),
            (error("error 700"), error("error 719"), 0, True),
            (error("status 0x2bc"), error("status 0x2cf"), 0, True),
            (error("a / b is refused"), error("a / c is refused"), 0, True),
            (error("error 700"), error("error 700", 2), 0, True),
            (case(DIV, "crash", message="signal 11"), case(DIV, "crash", message="signal 6"), 0, True),
        ]:
            with self.subTest(before=before, now=now, seed=seed):
                self.runs("before", [on_card(0, [before])])
                self.runs("now", [on_card(0, [now], seed=seed)])
                self.lockstep("report before --out old", 1)
                for baseline in ("before", "old"):
                    self.merge(f"now --baseline {baseline}", int(is_new))

    def test_an_older_failure_on_one_machine_hides_no_new_one_on_another(self) -> None:
        for worse in "ab":
            self.runs("before", [on_cpu(host, [error("old")]) for host in "ab"])
            self.runs("now", [on_cpu(host, [error("new" if host == worse else "old")]) for host in "ab"])
            self.merge("now --baseline before", 1, "New failures\n  new\n")

    def test_a_site_keeps_the_text_of_the_wrong_values(self) -> None:
        wrong = {"fixed": "2:0f3c5a7e9b1d", "faults": [{"severity": 1, "models": ["formula-overflows"]}]}
        self.runs("now", [on_card(0, [case(DIV, "fail", wrong=wrong)])])
        self.merge("now", 1)
        self.runs("next", [on_card(0, [case(DIV)])])
        self.merge("next --baseline site", 0)
        (failure,) = json.loads((self.folder / "site/merged.json").read_text())["earlier"]["failures"]
        self.assertEqual(json.loads(failure[-1][-1]), wrong)


class OwnBaseline(Nights):
    FAILING = on_card(1, [case(ADD), case(DIV, "fail")], driver="13.1")

    def setUp(self) -> None:
        super().setUp()
        self.runs("monday", [sound(0), sound(1)])
        self.merge("monday", 0)

    def test_a_night_that_is_run_again_in_part_keeps_its_baseline(self) -> None:
        self.runs("tuesday", [sound(0), self.FAILING])
        for again in ([], [], [sound(0)], [self.FAILING]):
            self.runs("tuesday", again, hours=2)
            self.merge("tuesday --baseline site", 1, "\n1 new failure\n")
        self.runs("tuesday", [sound(1)], hours=2)
        self.merge("tuesday --baseline site/merged.json", 0, "No failures\n")

    def test_so_does_one_that_is_resumed(self) -> None:
        shutil.rmtree(self.folder / "monday")
        self.runs("tuesday", [on_card(1, [case(ADD, "fail"), case(DIV, "skipped")], stopped="Ctrl-C")])
        (file,) = self.folder.glob("tuesday/*/*/report.json")
        report = json.loads(file.read_text())
        report["cases"][1]["seconds"] = 0
        file.write_text(json.dumps(report))
        self.merge("tuesday --baseline site", 1, "1 new failure")
        report["cases"][1] = case(DIV, seconds=9)
        file.write_text(json.dumps(report | {"stopped": None, "seconds": 10, "host": "node1"}))
        self.merge("tuesday --baseline site", 1, "1 new failure")

    def test_a_report_that_stays_while_the_nights_go_on(self) -> None:
        for hours, seed in ((24, 0), (1, 1)):
            self.runs("tonight", [sound(0), sound(1)])
            self.merge("tonight --baseline site", 0)
            for _ in range(3):
                self.runs("tonight", [sound(0, seed=seed)], hours)
                for _ in range(2):
                    self.merge("tonight --baseline site", 1, "is left from a run", "2 pass,")

    def test_a_report_from_before_the_baseline(self) -> None:
        self.runs("later", [sound(0), sound(1)], hours=1)
        self.merge("monday --baseline later", 0)
        self.runs("tuesday", [sound(0), sound(1)])
        self.merge("monday --baseline tuesday", 1, "2 runs missing", "before the baseline's")
        self.runs("monday", [sound(0)], hours=1)
        self.merge("monday --baseline later", 1, "1 run missing", "before the baseline's")

    def test_no_copy_of_a_night_is_its_baseline(self) -> None:
        self.run_on_host(f"{ADD} {DIV} --fault floor-div-overflow --out now", 1)
        shutil.copytree(self.folder / "now", self.folder / "copy")
        report = json.loads((self.folder / "now/host/report.json").read_text())
        self.write("saved/a/report.json", json.dumps(report, indent=1, sort_keys=True).encode("utf-16"))
        self.lockstep("report now --out own", 1)
        self.lockstep("report now --out site", 1)
        for resumes in (False, True):
            if resumes:
                self.run_on_host(f"{ADD} {DIV} --fault floor-div-overflow --out now --resume", 1)
            for baseline in ("site", "site", "copy", "saved", "own", "own/merged.json"):
                self.merge(f"now --baseline {baseline}", 1, "the baseline has too", "nothing was tested")

    def test_runs_of_one_second_are_told_apart(self) -> None:
        for night in ("a", "b"):
            self.run_on_host(f"{ADD} --out {night}", 0)
            report = json.loads((self.folder / night / "host/report.json").read_text())
            report["cases"][0]["seconds"] = 0.001
            self.write(f"{night}/host/report.json", report | {"started": "2026-01-01T00:00:00Z"})
        self.merge("b --baseline a", 0)


class OutFolder(Nights):
    def files(self, folder: str) -> dict[str, bytes]:
        root = self.folder / folder
        return {str(one.relative_to(root)): one.read_bytes() for one in root.rglob("*") if one.is_file()}

    def test_a_file_in_the_way_is_kept_and_named(self) -> None:
        self.runs("now", [on_card(0, [case(ADD, "fail")])])
        for name in (
            "index.html",
            "summary.md",
            "junit.xml",
            "merged.json",
            "site-data",
            "site-data/run-0.js",
        ):
            with self.subTest(name):
                self.write(f"site/{name}", "## Lockstep: my notes")
                self.merge("now", 2, f"site/{name} was not written by")
                self.assertEqual(self.files("site"), {name: b"## Lockstep: my notes"})
                shutil.rmtree(self.folder / "site")

    def test_a_new_site_takes_away_the_old_one_and_nothing_else(self) -> None:
        self.run_on_host("channels/lanes/rgba8888/global-ramp --fault lanes-reversed --out before", 1)
        self.merge("before", 1)
        self.assertEqual(len(self.files("site/site-data/pictures")), 3)
        mine = ["notes.txt", "site-data/mine.csv", "site-data/run-7.js", f"site-data/pictures/{'0' * 32}.png"]
        for name in mine:
            self.write(f"site/{name}", "mine")
        self.write("site/.lockstep-draft/left-by-a-kill", "")
        self.runs("now", [sound()])
        self.write("now/lockstep-losses.json", "mine")
        self.merge("now --baseline before", 1, "give the site, and not these runs")
        self.lockstep("report now --out fresh", 0)
        self.assertEqual(self.files("site").keys(), {*self.files("fresh"), *mine})
        self.assertEqual(self.files("now")["lockstep-losses.json"], b"mine")

    def test_a_site_of_the_first_release_can_be_replaced(self) -> None:
        shutil.copytree(HERE / "schema-1/site", self.folder / "site")
        shutil.copy(HERE / "schema-1/merged.json", self.folder / "site")
        self.runs("now", [sound()])
        self.merge("now --baseline site", 1, "only statuses and causes")
        self.assertNotIn("site-data/run-0.js", self.files("site"))

    def test_an_error_or_a_signal_leaves_no_draft(self) -> None:
        self.runs("now", [sound()])
        self.merge("now --baseline absent", 2)
        self.assertFalse((self.folder / "site").exists())
        self.runs("now", [on_card(card, [case(str(n), "fail") for n in range(2000)]) for card in range(8)])
        command = [f"{os.environ['LOCKSTEP_BIN']}/lockstep", "report", "now", "--out", "site"]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as report:
            while report.poll() is None and not any(self.folder.glob("site/*")):
                time.sleep(0.001)
            report.send_signal(signal.SIGTERM)
        self.assertEqual(
            [one.name for one in (self.folder / "site").iterdir() if one.is_dir()], ["site-data"]
        )


if __name__ == "__main__":
    unittest.main()
