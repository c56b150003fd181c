"""The site of `lockstep report`, opened from disk in headless Chromium."""

import json
import shutil
import sys
import unittest

from browser import PROGRAM, Browser
from farm import ADD, DIV, MARKUP, SIN, CommandTest, benchmarks, card_name, case, on_card, target_name

VIEWS = ("overview", "matrix", "cases", "targets", "benchmarks")


class Site(CommandTest):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(Browser())

    def tearDown(self) -> None:
        errors, requests = self.browser.errors, self.browser.requests
        self.browser.errors, self.browser.requests = [], []
        self.assertEqual(errors, [])
        site = (self.folder / "site").resolve().as_uri()
        self.assertEqual([url for url in requests if not url.startswith((site, "data:"))], [])

    def show(self, view: str = "") -> str:
        self.browser.open(self.folder / "site/index.html", view)
        self.assertEqual(self.browser.texts("[role=alert]"), [])
        return self.browser.texts("main")[0]

    def choose(self, name: str, value: str) -> None:
        self.browser.act(
            f"{{ const field = document.forms[0].{name}; field.value = {json.dumps(value)};"
            "field.dispatchEvent(new Event('input', {bubbles: true})); }"
        )

    def click(self, selector: str) -> None:
        self.browser.act(f"document.querySelector({json.dumps(selector)}).click()")

    def rows(self) -> list[str]:
        return [" ".join(row.split()) for row in self.browser.texts("tbody tr")]

    def test_it_leads_with_a_planted_fault_and_shows_all_of_it(self) -> None:
        self.run_on_host(f"{ADD} float/log1p/f32/edges --out before", 0)
        self.run_on_host(f"{ADD} float/log1p/f32/edges --out now --fault log1p-adds-first", 1)
        self.merge("now --baseline before", 1)
        self.show()
        self.assertEqual(self.browser.texts("h1, h3"), ["1 new failure", "function-rewritten"])
        self.assertIn("planted fault: none → log1p-adds-first", self.browser.texts("aside")[0])
        result = json.loads((self.folder / "now/host/report.json").read_text())["cases"][1]
        self.assertEqual(self.browser.texts(".replay pre"), [result["replay"]])
        expected, actual = (int(result["witness"][side]["hex"], 16) for side in ("expected", "actual"))
        lines = [line[9:].replace(" ", "") for line in self.browser.texts(".bits")[0].split("\n")]
        self.assertEqual(lines, [f"{expected:032b}", f"{actual:032b}", "^" * (expected ^ actual).bit_count()])
        for kind in ("wrong", "right"):
            self.assertEqual(len(self.browser.texts(f"svg .{kind}")), len(result["plot"][kind]))
        self.assertNotIn(f"{(self.folder / 'site').as_uri()}/site-data/matrix.js", self.browser.requests)

    def test_it_carries_its_pictures_and_no_other_file(self) -> None:
        self.run_on_host("channels/lanes/rgba8888/global-ramp --fault lanes-reversed --out now", 1)
        report = json.loads((self.folder / "now/host/report.json").read_text())
        report["cases"][0]["pictures"] += ["../outside.png", "report.json"]
        self.write("now/outside.png", b"\x89PNG of another")
        self.write("now/host/report.json", report)
        self.merge("now", 1)
        shutil.rmtree(self.folder / "now")
        self.show()
        drawn = self.browser.value(
            "[...document.images].filter((one) => one.naturalWidth).map((one) => one.alt)"
        )
        self.assertEqual(drawn, ["expected", "actual", "difference"])
        self.assertEqual(self.browser.texts("figure .badge"), ["? missing"] * 2)

    def test_the_matrix_reads_without_colour_and_can_be_searched_filtered_and_entered(self) -> None:
        for card in range(4):
            device = "H100" if card == 3 else "H200"
            self.put("before", on_card(card, [case(ADD), case(DIV), case(SIN, "unsupported")], device))
            if card != 3:
                cases = [case(ADD), case(DIV, "fail" if card == 1 else "pass"), case(SIN, "unsupported")]
                self.put("now", on_card(card, cases))
        self.merge("now --baseline before", 1)
        self.assertIn("Likely the card", self.show())
        self.assertEqual(
            [title.split("\n")[0][:7] for title in self.browser.texts("h2")],
            ["New fai", "Missing", "Suspect", "Accepti"],
        )
        self.show("matrix")
        self.assertEqual(
            self.rows(), ["integer/div_floor ✗ 1 new ✓ 2 ? 1", "float/sin U 3 ? 1", "integer/add ✓ 3 ? 1"]
        )
        self.choose("q", "int*ADD")
        self.assertEqual(self.rows(), ["integer/add ? 1 ✓ 3"])
        self.choose("by", "arch")
        self.choose("device", "H100")
        self.assertEqual(self.rows(), ["integer/add ? 1"])
        self.show("matrix?by=card&show=new")
        self.assertIn(f"{card_name(1)[:12]}…", self.browser.texts("thead th")[1])
        self.click("tbody td a")
        self.assertEqual(len(self.rows()), 1)
        self.assertIn(f"✗ fail new suspect card {DIV} {target_name(1)[:-28]}…", self.rows()[0])
        self.click("tbody td a")
        self.assertEqual(self.browser.texts("h1"), [DIV])
        self.assertIn("1 of 10 judged", self.browser.texts("article")[0])

    def test_a_damaged_report_is_never_green(self) -> None:
        self.put("now", on_card(0, [case(ADD)]))
        self.write(f"now/{target_name(1)}/report.json", "{")
        self.merge("now", 2)
        self.assertIn("cut short", self.show())
        self.assertEqual(self.browser.texts(".verdict.gap > span, h1"), ["?", "1 run missing"])
        self.assertIn("1 run missing", self.show("matrix"))

    def test_it_shows_what_covers_less_and_then_who_accepted_that(self) -> None:
        self.put("before", on_card(0, [case(ADD)]))
        self.put("now", on_card(0, [case(ADD, judged=3, unjudged=7)]))
        self.merge("now --baseline before", 1)
        self.assertIn("Judges fewer values", self.show())
        self.assertEqual(
            self.browser.texts(".counts > div"), ["3\nvalues judged", "2\nallowed", "7\nnot judged"]
        )
        (command,) = self.browser.texts(".command pre")
        self.click("article a")
        self.assertIn("pass covers less", self.rows()[0])
        self.show("matrix")
        self.assertEqual(self.rows(), ["integer/add ? 1"])
        self.assertEqual(
            self.program("lockstep", command.removeprefix("lockstep") + " --why <b>smaller</b>"), 0
        )
        self.merge("now --baseline before", 0)
        self.show()
        self.assertRegex(self.rows()[0], f"the loss of 1 case, such as {ADD} .*: <b>smaller</b>")

    def test_markup_stays_text_in_every_view(self) -> None:
        value = dict.fromkeys(("name", "type", "decimal", "hex", "note"), MARKUP)
        witness = {
            "expression": MARKUP,
            "inputs": [value],
            "expected": value,
            "actual": value,
            "class": MARKUP,
        }
        plot = {"expression": MARKUP, "input": MARKUP, "wrong": [[1, "inf"], ["nan", 0]], "right": []}
        failure = case(MARKUP, "fail", MARKUP, message=MARKUP, replay=MARKUP, pictures=[MARKUP], plot=plot)
        failure["witness"] = witness | {"shape": [1], "element": 0}
        report = on_card(
            0, [failure, case("__proto__", "skipped", message=MARKUP)], MARKUP, MARKUP, host=MARKUP
        )
        report["target"] |= {"name": MARKUP, "backend": MARKUP, "arch": MARKUP}
        self.write("now/a/report.json", report)
        self.write("now/b.json", benchmarks({MARKUP: [1.0]}))
        self.put("before", on_card(0, [case(ADD)]))
        self.merge("now --baseline before", 1)
        for view in VIEWS:
            self.assertIn(MARKUP[:60], self.show(view))
            self.assertEqual(self.browser.value("[document.images.length, 'hit' in window]"), [0, False])
        self.show("overview")
        self.click("summary a")
        self.assertEqual(self.browser.texts(".replay pre"), [MARKUP])
        self.assertEqual(self.browser.value("[document.images.length, 'hit' in window]"), [0, False])


if __name__ == "__main__":
    if not PROGRAM:
        print("skipped: it needs chromium-headless-shell")
        sys.exit(77)
    unittest.main()
