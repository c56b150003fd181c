"""Checks the sources with each language's linters. Run it as `./dev lint` or `./dev format`."""

import argparse
import concurrent.futures
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-lint"
FROZEN = ROOT / "harness/tests/released"  # copies that must stay as they were released
DATABASE = BUILD / "compile_commands.json"
STAMPS = BUILD / "tidy-passed"
TIDY = "clang-tidy-22"


def capture(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, errors="replace")


def passes(command: Sequence[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files]).returncode == 0


def project_files() -> list[Path]:
    listing = capture("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listing.returncode != 0:
        sys.exit(f"dev: cannot list the project's files: {listing.stderr.strip()}")
    return [ROOT / name for name in listing.stdout.split("\0") if (ROOT / name).is_file()]


def is_shell_script(path: Path) -> bool:
    with path.open("rb") as file:
        return re.match(rb"#!.*\b(ba)?sh\b", file.readline(100)) is not None


@functools.cache
def real(path: str | Path) -> Path:
    return Path(path).resolve()


@functools.cache
def content_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def compile_commands() -> dict[Path, list[str]]:
    commands = defaultdict(list)
    for entry in json.loads(DATABASE.read_text()):
        commands[real(entry["file"])].append(entry["command"])
    return commands


def inputs_by_source(jobs: int) -> dict[Path, set[Path]]:
    """Each source with all that it includes. One that does not preprocess is left out."""
    scan = capture("clang-scan-deps-22", f"-compilation-database={DATABASE}", "-j", str(jobs), "-format=make")
    if not scan.stdout:
        sys.exit(f"dev: clang-scan-deps found no source: {scan.stderr.strip()}")
    inputs = defaultdict(set)
    for rule in scan.stdout.replace("\\\n", " ").splitlines():
        words = re.findall(r"(?:\\ |\S)+", rule.partition(": ")[2])
        paths = [real(word.replace("\\ ", " ")) for word in words]
        inputs[paths[0]].update(paths)
    return inputs


def stamp_for(source: Path, commands: list[str], inputs: set[Path], tool: str) -> str:
    """A name for all that clang-tidy's verdict depends on."""
    configs = {folder / ".clang-tidy" for folder in source.parents}
    files = inputs | {config for config in configs if config.exists()} | {real(__file__)}
    lines = [tool, *commands, *sorted(f"{path} {content_digest(path)}" for path in files)]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:24]


def tidy_one(source: Path) -> subprocess.CompletedProcess[str]:
    # The analyzer is slow on GoogleTest's macros, and tests have few paths that they do not run.
    checks = ["--checks=-clang-analyzer-*"] if "tests" in source.relative_to(ROOT).parts else []
    return capture(TIDY, "-p", BUILD, "--quiet", *checks, source)


def tidy(files: list[Path], jobs: int) -> bool:
    """Checks every compiled source that is among `files` or includes one of them."""
    commands, inputs = compile_commands(), inputs_by_source(jobs)
    strays = [path for path in files if path.suffix == ".cpp" and path not in commands]
    for path in strays:
        print(f"clang-tidy: no target compiles {os.path.relpath(path)}, so it cannot be checked")
    sources = [path for path in commands if path in files or not inputs[path].isdisjoint(files)]
    tool = capture(TIDY, "--version").stdout.partition("Host CPU")[0]
    stamps = {path: stamp_for(path, commands[path], inputs[path], tool) for path in commands if inputs[path]}
    passed = set(STAMPS.read_text().split() if STAMPS.exists() else []) & set(stamps.values())
    stale = [path for path in sources if stamps.get(path) not in passed]
    stale.sort(key=lambda path: -len(inputs[path]))  # The slowest first, so that none is left to run alone.
    print(f"clang-tidy: checking {len(stale)} of {len(sources)} sources; the rest passed as they are")

    failures = 0
    shown = set()  # A finding in a header comes once from each source that includes it.
    with concurrent.futures.ThreadPoolExecutor(jobs) as pool:
        for path, result in zip(stale, pool.map(tidy_one, stale), strict=True):
            if result.returncode == 0:
                passed.add(stamps[path])
                STAMPS.write_text("".join(f"{stamp}\n" for stamp in sorted(passed)))
                continue
            failures += 1
            for finding in re.split(r"(?m)^(?=.*:\d+:\d+: error: )", result.stdout or result.stderr):
                headline = finding.partition("\n")[0]
                if headline not in shown:
                    shown.add(headline)
                    print(finding, end="")
    if failures:
        print(f"clang-tidy: {failures} of {len(sources)} sources failed")
    return failures == 0 and not strays


def c_passes(files: list[Path]) -> bool:
    """No target compiles the examples, so their flags are given here. A header stands for its folder."""
    folders = {path.parent for path in files if path.suffix == ".h"}
    sources = {path for path in files if path.suffix == ".c"}
    sources.update(path for folder in folders for path in folder.glob("*.c"))
    command = [TIDY, "--quiet", r"--header-filter=\.h$", *map(str, sorted(sources)), "--", "-std=c11"]
    if not sources or (result := capture(*command)).returncode == 0:
        return True
    print(result.stdout or result.stderr, end="")
    return False


def python_passes(files: list[Path]) -> bool:
    """./dev puts both tools on the PATH."""
    sources = [path for path in files if "tests" not in path.relative_to(ROOT).parts]
    verdicts = [
        passes(["ruff", "check", "--quiet", "--no-cache"], files),
        passes(["ruff", "format", "--check", "--quiet", "--no-cache"], files),
        passes(["mypy", "--strict", "--no-error-summary", f"--cache-dir={BUILD}/mypy"], sources),
    ]
    return all(verdicts)


def scripts_are_run(files: list[Path]) -> bool:
    """A test that no CTest entry runs would not even show as skipped."""
    entries = capture("ctest", "--test-dir", BUILD, "--show-only=json-v1").stdout
    strays = [path for path in files if re.search(r"_test\.(py|sh)$", path.name) and str(path) not in entries]
    for path in strays:
        print(f"ctest: no entry runs {os.path.relpath(path)}")
    return not strays


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", action="store_true", help="rewrite the layout, and check nothing")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", nargs="*", type=Path)
    options = parser.parse_args()

    for path in options.files:
        if not path.is_file():
            parser.exit(2, f"dev: {path} is not a file\n")
    files = [real(path) for path in options.files or project_files()]
    files = [path for path in files if not path.is_relative_to(FROZEN)]
    cpp = [path for path in files if path.suffix in (".cpp", ".hpp", ".cuh")]
    code = cpp + [path for path in files if path.suffix in (".c", ".h")]
    python = [path for path in files if path.suffix == ".py"]
    if options.format:
        return passes(["clang-format-19", "-i"], code) and passes(
            ["ruff", "format", "-q", "--no-cache"], python
        )
    formatted = passes(["clang-format-19", "--dry-run", "--Werror"], code)
    if not formatted:
        print("clang-format: `./dev format` mends these")
    scripts_pass = passes(["shellcheck"], [path for path in files if is_shell_script(path)])
    scripts_pass &= python_passes(python)
    scripts_pass &= scripts_are_run(files)
    examples_pass = c_passes(files)
    return (not cpp or tidy(cpp, options.jobs)) and formatted and scripts_pass and examples_pass


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
