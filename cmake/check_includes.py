"""check_includes.py ROOT FOLDER...: fails unless the folders depend on each other one way, at every depth.

The top folders must keep the order given. Inside a folder, its subfolders and its own files, taken as one,
must form no cycle. The linker cannot tell either, since a header may be all inline. Tests and fuzzers may
include anything.
"""

import graphlib
import itertools
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh", ".h", ".inc"}
# A backend that saw the right answers could agree with them for that reason alone.
HIDDEN_FROM_BACKENDS = {"oracles", "formats", "reports"}

Include = tuple[Path, Path]


def includes(root: Path, folders: Sequence[str]) -> Iterator[Include]:
    """Each source with each of the project's headers that it includes, relative to the root."""
    for path in sorted(path for folder in folders for path in (root / folder).rglob("*")):
        source = path.relative_to(root)
        if source.suffix not in SUFFIXES or {"tests", "fuzz"} & set(source.parts):
            continue
        for name in INCLUDE.findall(path.read_text()):
            header = Path(os.path.normpath(source.parent / name if (path.parent / name).exists() else name))
            if header.parts[0] in folders:
                yield source, header


def out_of_order(found: Sequence[Include], folders: Sequence[str]) -> Iterator[str]:
    for source, header in found:
        user, used = source.parts[0], header.parts[0]
        if folders.index(used) > folders.index(user):
            yield f"{source} includes {header}, but {used}/ comes after {user}/"
        elif user == "backends" and used in HIDDEN_FROM_BACKENDS:
            yield f"{source} includes {header}, but backends must not see the right answers"


def cycles(found: Sequence[Include]) -> Iterator[str]:
    graphs: dict[Path, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for source, header in found:
        shared = Path(os.path.commonpath([source.parent, header.parent]))
        user, used = ((*path.parent.relative_to(shared).parts, ".")[0] for path in (source, header))
        if user != used:
            graphs[shared][user][used] = f"{source} includes {header}"
    for folder, graph in graphs.items():
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            steps = (graph[user][used] for used, user in itertools.pairwise(cycle))
            yield f"a cycle in {folder}/: {'; '.join(steps)}"


def main() -> int:
    root, *folders = sys.argv[1:]
    found = list(includes(Path(root), folders))
    problems = [*out_of_order(found, folders), *cycles(found)] if found else [f"found no includes in {root}"]
    print("\n".join(problems) or f"{len(found)} includes keep to the order of the folders")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
