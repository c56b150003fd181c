"""Fails unless what CTest's runs have skipped is exactly what is expected."""

import argparse
import json
import re
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree

LOG = "ctest.xml"


def gtest_skips(listing: Path) -> Iterator[str]:
    tests = list(ElementTree.parse(listing).iter("testcase"))
    if not tests:
        yield "it has no test"
    for test in tests:
        if test.get("result") != "completed":
            yield f"{test.get('classname')}.{test.get('name')}"


def case_skips(report: Path) -> Iterator[str]:
    for case in json.loads(report.read_text())["cases"]:
        if case["status"] in ("skipped", "unsupported"):
            yield f"{case['id']} is {case['status']}: {case.get('message', '')}"


def printed_skips(output: str) -> Iterator[str]:
    """What `lockstep faults`, unittest and GoogleTest say that they left out."""
    yield from re.findall(r"(?m)^(\S+) +not run  ", output)
    named = re.findall(r"(?m)^\w+ \((?:__main__\.)?([\w.]+)\)(?:\n.*)? \.\.\. skipped ", output)
    yield from named
    if len(named) < sum(map(int, re.findall(r"(?m)^OK \(.*skipped=(\d+)", output))):
        yield "a test that unittest would name if it were given -v"
    if re.search(r"(?m)^OK \(.*expected failures=", output):
        yield "a test that unittest expects to fail"
    if re.search(r"(?m)^\[  SKIPPED \]|YOU HAVE \d+ DISABLED", output):
        yield "a test that GoogleTest would name in an entry of lockstep_add_gtest"
    if re.search(r"(?m)^(Ran|\[=+\]) 0 tests", output):
        yield "it has no test"


def skips_inside(results: Path, output: str) -> Iterator[str]:
    if (results / "gtest.xml").exists():
        yield from gtest_skips(results / "gtest.xml")
    elif reports := sorted(results.glob("*/report.json")):
        for report in reports:
            yield from case_skips(report)
    elif "the test output was removed" in output:
        yield "CTest has cut its output short"
    else:
        yield from printed_skips(output)


def skips_in(build: Path) -> dict[str, str]:
    """ENTRY for one that did not run, with what it printed; and `ENTRY: PART` for what one left out."""
    skips = {}
    for entry in ElementTree.parse(build / LOG).iter("testcase"):
        name, output = entry.attrib["name"], entry.findtext("system-out", "")
        if entry.get("status") in ("notrun", "disabled"):
            skips[name] = output
        else:
            skips |= {f"{name}: {part}": "" for part in skips_inside(build / "results" / name, output)}
    return skips


def expected_skips(file: Path) -> dict[str, str]:
    """The reason for each pattern that applies on this machine."""
    return {
        pattern: group["reason"]
        for group in tomllib.loads(file.read_text())["skip"]
        if subprocess.run(["sh", "-c", group.get("when", "true")]).returncode == 0
        for pattern in group["names"]
    }


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expected", type=Path, help="the file of expected skips")
    parser.add_argument(
        "builds", nargs="+", type=Path, help=f"folders where ctest ran with --output-junit {LOG}"
    )
    options = parser.parse_args()

    expected = expected_skips(options.expected)
    skips = {skip: output for build in options.builds for skip, output in skips_in(build).items()}
    matches = {pattern: {skip for skip in skips if fnmatchcase(skip, pattern)} for pattern in expected}
    surprises = [
        f"skipped, and not expected: {skip}\n{skips[skip][-1000:]}".rstrip()
        for skip in sorted(set(skips).difference(*matches.values()))
    ]
    surprises += [
        f"not skipped, though expected ({expected[pattern]}): {pattern}"
        for pattern in expected
        if not matches[pattern]
    ]
    for surprise in surprises:
        print(surprise)
    print(f"skips: {len(skips)} in all; {len(surprises)} differences from {options.expected}")
    return not surprises


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
