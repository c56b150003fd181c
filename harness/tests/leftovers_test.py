"""However a run ends, it leaves no process and no scratch folder."""

import contextlib
import os
import signal
import subprocess
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from runs import ADD, SUB, RunTest

# It has a session of its own, and its parent is gone. The last word tells it from other tests' processes.
DETACH = """(setsid sh -c 'echo $$ >>detached; sleep 600; :' "$PWD" </dev/null >/dev/null 2>&1 3>&- &)
until [ -s detached ]; do sleep 0.01; done
"""


def children_of(pid: int) -> list[int]:
    return [
        int(one) for file in Path(f"/proc/{pid}/task").glob("*/children") for one in file.read_text().split()
    ]


class Leftovers(RunTest):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "start.sh").write_text(f'{DETACH}exec python3 mock_adapter.py "$@"\n')
        (self.folder / "cxx").write_text(f'{DETACH}exec c++ "$@"\n')
        self.addCleanup(lambda: [os.killpg(pid, signal.SIGKILL) for pid in self.survivors()])

    def survivors(self) -> list[int]:
        file = self.folder / "detached"
        alive = []
        for pid in file.read_text().split() if file.exists() else []:
            with contextlib.suppress(OSError):
                if str(self.folder) in Path(f"/proc/{pid}/cmdline").read_text():
                    alive.append(int(pid))
        return alive

    def scratch(self) -> list[str]:
        return sorted(path.name for path in (self.folder / "tmp").iterdir())

    def wait_until(self, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not holds():
            self.assertLess(time.monotonic(), deadline, (self.survivors(), self.scratch()))
            time.sleep(0.01)

    def start_one_that_hangs(self) -> "subprocess.Popen[str]":
        (self.folder / "hung").unlink(missing_ok=True)
        process = self.start(f"run --device cpu --backend 'sh start.sh hangs' {SUB}")
        self.wait_until((self.folder / "hung").exists)
        self.wait_until(lambda: bool(self.survivors()))
        return process

    def test_after_a_clean_end(self) -> None:
        for target in ("--device cpu --backend 'sh start.sh'", "--backend host"):
            (self.folder / "detached").unlink(missing_ok=True)
            self.lockstep(f"run {target} {ADD}", 0, CXX="sh cxx")
            self.assertTrue((self.folder / "detached").read_text())
            self.assertEqual((self.survivors(), self.scratch()), ([], []))

    def test_after_a_signal(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with self.start_one_that_hangs() as process:
                process.send_signal(number)
            self.wait_until(lambda: not self.survivors() and not self.scratch())

    def test_the_next_run_removes_what_a_lost_node_left_and_nothing_else(self) -> None:
        (self.folder / "tmp/lockstep-mydata").mkdir()
        (self.folder / "tmp/lockstep-mydata/in-use").write_text("mine")
        other_run = f"run --device cpu --backend mock_adapter.py {ADD} --out other"
        with self.start_one_that_hangs() as process:
            in_use = self.scratch()
            self.lockstep(other_run, 0)
            self.assertEqual(self.scratch(), in_use)
            process.send_signal(signal.SIGSTOP)
            for pid in [*children_of(process.pid), process.pid]:
                os.kill(pid, signal.SIGKILL)
        self.wait_until(lambda: not self.survivors())
        self.assertEqual(self.scratch(), in_use)
        self.lockstep(other_run, 0)
        self.assertEqual(self.scratch(), ["lockstep-mydata"])


if __name__ == "__main__":
    unittest.main()
