"""`lockstep farm` on a real Slurm cluster of two nodes, which this starts and stops."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from cluster import PATH, CannotRun, Cluster, wait_until
from user import EXAMPLES, HOSTILE, LOCKSTEP, FarmTest, toml

CASES = "integer/div_floor/i32/*"
HOST = {"backends": "host", "filters": CASES, "cards": 0}

# A set-up line that holds its job until the test lets it go.
GATE = "touch at-gate-$SLURM_JOB_ID; until [[ -e open ]]; do sleep 0.1; done"

# Once, on n2, it halts a run that has journalled a result. The runtime suite ends before the others compile.
# It goes by its source, since a journal that a compiler has read is one that the results depend on.
HALTING_COMPILER = """#!/bin/sh
for word; do case $word in *.cu) source=$word ;; esac; done
if [ "$SLURMD_NODENAME" = n2 ] && grep -qs faulty_div_floor "$source"; then
  mkdir "${0%/*}/halted" 2>/dev/null && exec sleep 600
fi
exec c++ "$@"
"""

cluster: Cluster


class Slurm(FarmTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment = cluster.environment | {"XDG_CACHE_HOME": str(cluster.folder / "cache")}
        self.addCleanup(cluster.ask, "scancel", f"--user={os.getuid()}")

    def farm(self, *words: str, out: str = "night", **variables: str) -> "subprocess.Popen[str]":
        return self.start(LOCKSTEP, "farm", "farm.toml", "--out", out, *words, **variables)

    def plan(self, *groups: dict[str, Any], **top: Any) -> None:
        self.write("farm.toml", toml(list(groups), **top))

    def await_gate(self, jobs: int) -> list[str]:
        """The ids of the jobs that have come to it."""
        wait_until(lambda: len(list(self.folder.glob("at-gate-*"))) >= jobs, "jobs to start")
        return sorted(file.name.removeprefix("at-gate-") for file in self.folder.glob("at-gate-*"))

    def missing(self, out: str = "night") -> list[str]:
        """What CI would show as errors."""
        tests = ElementTree.parse(self.folder / out / "site/junit.xml").iter("testcase")
        errors = [
            (one.attrib["name"], error.attrib["message"]) for one in tests for error in one.iter("error")
        ]
        return [name + message.removeprefix("missing") for name, message in errors]

    def verdicts(self, folder: str) -> list[tuple[str, str, int]]:
        [file] = (self.folder / folder).rglob("report.json")
        return [
            (one["id"], one["status"], one["mismatched"]) for one in json.loads(file.read_text())["cases"]
        ]

    def test_a_node_that_dies_in_mid_run_goes_on_when_it_is_back(self) -> None:
        filters = [CASES, "runtime/compile/i32/source"]
        options = ["--fault", "floor-div-overflow", "--no-cache"]
        self.plan({"partition": "night", "backends": "host", "filters": filters, "options": options})
        farm = self.farm(CXX=str(self.write("c++", HALTING_COMPILER)))
        wait_until((self.folder / "halted").exists, "n2 to be in mid-run")
        [journal] = self.folder.glob("night/runs/night.n2/**/journal")
        wait_until(lambda: b"runtime/compile" in journal.read_bytes(), "n2 to journal its result")
        cluster.kill("n2")
        # As the controller does by itself, but after minutes.
        cluster.ask("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=silent")
        cluster.start_node("n2")
        cluster.ask("scontrol", "update", "NodeName=n2", "State=RESUME")
        output = self.finish(farm, 1, "2 ended, 0 running, 0 waiting, 0 missing", "2 reports")
        self.assertRegex(output, r"night\.n2: job \d+ was lost with its node; submitting it again \(1 of 3\)")
        self.assertEqual(self.missing(), [])
        self.assertIn("resumed: 1 of 8 cases", (self.folder / "night/jobs/night.n2.log").read_text())
        verdicts = self.verdicts("night/runs/night.n2")
        self.assertEqual(verdicts, self.verdicts("night/runs/night.n1"))
        self.assertEqual({status for _, status, _ in verdicts}, {"pass", "fail"})

    def test_a_pre_empted_job_is_submitted_again_and_a_cancelled_one_is_not(self) -> None:
        self.plan(HOST | {"partition": "night"}, setup=GATE)
        farm = self.farm()
        self.await_gate(2)
        cluster.ask("scancel", "--nodelist=n2")
        wait_until(lambda: not cluster.ask("squeue", "--noheader", "--nodelist=n2"), "n2's job to end")
        cluster.ask(
            "sbatch",
            "-purgent",
            "-wn1",
            "--exclusive",
            "-o/dev/null",
            "--wrap=touch " + shlex.quote(str(self.folder / "open")),
        )
        output = self.finish(farm, 2, "1 ended, 0 running, 0 waiting, 1 missing")
        self.assertRegex(output, r"night\.n1: job \d+ was pre-empted; submitting it again")
        [missing] = self.missing()
        self.assertRegex(missing, r"night\.n2: job \d+ was cancelled by someone else")

    def test_what_was_not_tested_is_missing(self) -> None:
        options = ["--libcuda", os.environ["LOCKSTEP_SIMULATED_DRIVER"], "--code", "ptx"]
        mock = {"filters": CASES, "options": options}
        self.plan(
            HOST | {"name": "sound", "nodes": "n2"},
            HOST | {"name": "away", "nodes": ["dead", "gone"]},
            HOST | {"name": "refused", "nodes": "n1", "sbatch": "--constraint=absent"},
            HOST | {"name": "unready", "nodes": "n2", "setup": "echo no such module; false"},
            HOST | {"name": "killed", "nodes": "n2", "setup": "echo last words; kill -9 $$"},
            mock | {"name": "two-cards", "nodes": "n1", "setup": "export SIMULATED_CARDS=small,small"},
            mock | {"name": "one-card", "nodes": "n1", "setup": "echo $CUDA_VISIBLE_DEVICES >cards"},
            mock | {"name": "no-card", "nodes": "n2", "setup": "export SIMULATED_CARDS="},
            patience="0s",
            retries=1,
        )
        # Simulated cards run no kernel, so they fail their cases.
        self.finish(self.farm(out=HOSTILE, SQUEUE_PARTITION="urgent", SBATCH_WAIT="1"), 1)
        expected = [
            "away.dead: its node is down: broken",
            "away.gone: Slurm has no node gone",
            "refused.n1: sbatch exited with status 1: .*Invalid feature",
            "unready.n2: a set-up line failed: no such module",
            r"killed.n2: job \d+ ended as FAILED: last words \(attempt 2\)",
            "one-card.n1/nvrtc: 2 cards were meant to run, and 1 reported",
            "no-card.n2/nvrtc: the run exited with 2: --require-gpu was given",
        ]
        missing = self.missing(HOSTILE)
        self.assertEqual(len(missing), len(expected), missing)
        for pattern in expected:
            self.assertRegex("\n".join(missing), pattern)
        self.assertEqual(len(list((self.folder / HOSTILE).glob("runs/two-cards.n1/*/*/report.json"))), 2)
        self.assertEqual((self.folder / "cards").read_text(), "0,1\n")
        self.assertEqual(cluster.ask("squeue", "--noheader", "--states=PENDING"), "")
        self.assertFalse((self.folder / "hit").exists())

    def test_a_job_that_slurm_would_never_start_goes_elsewhere_or_is_missing(self) -> None:
        self.addCleanup(cluster.ask, "scontrol", "update", "PartitionName=night", "State=UP")
        cluster.ask("scontrol", "update", "PartitionName=night", "State=DOWN")
        self.plan(
            HOST | {"name": "anywhere", "nodes": "n1"},
            HOST | {"partition": "night", "nodes": "n2"},
            HOST | {"partition": "short", "nodes": "n2", "sbatch": "--time=100"},
            patience="0s",
        )
        self.finish(self.farm(), 2, "denied; trying the partition urgent", "1 ended, 0 running, 0 waiting")
        missing = "\n".join(self.missing())
        self.assertIn("night.n2: Slurm does not start its job (PartitionDown)", missing)
        self.assertIn("short.n2: Slurm does not start its job (Partition", missing)

    def test_each_mig_slice_of_a_job_reports(self) -> None:
        slices = ",".join(f"MIG-510{number}" for number in (0, 2))
        options = ["--libcuda", os.environ["LOCKSTEP_SIMULATED_DRIVER"], "--code", "ptx"]
        setup = f"export SIMULATED_CARDS=a100+1g+1g+1g SIMULATED_RELEASE=535 CUDA_VISIBLE_DEVICES={slices}"
        self.plan({"nodes": "n1", "filters": "runtime/query/none/identity", "options": options}, setup=setup)
        self.finish(self.farm(), 0, "2 reports")

    def test_an_end_by_ctrl_c_or_the_deadline_cancels_its_own_jobs_alone(self) -> None:
        self.plan(HOST | {"partition": "night"}, setup=GATE)
        farms = [self.farm(out="stopped"), self.farm()]
        self.await_gate(4)
        self.plan(HOST | {"nodes": "n1"}, deadline="3s", setup=GATE)
        late = self.farm(out="late")
        farms[0].send_signal(signal.SIGINT)
        self.finish(late, 2, "the deadline came; cancelling its jobs")
        self.finish(farms[0], -signal.SIGINT, "0 ended, 0 running, 0 waiting, 2 missing")
        self.assertRegex("\n".join(self.missing("stopped")), r"n2: the farm was interrupted while job \d+")
        self.assertIn("n1: the deadline came", self.missing("late")[0])
        name = (self.folder / "night/jobs/name").read_text().strip()
        self.assertEqual(cluster.ask("squeue", "--noheader", "--format=%j").split(), [name, name])

    def test_a_killed_farm_is_not_green_and_resumes_with_the_jobs_that_it_left(self) -> None:
        self.plan(HOST | {"partition": "night", "split": True}, setup=GATE)
        # A busy controller takes a job, and its answer is lost.
        sbatch = shutil.which("sbatch", path=PATH)
        self.write("bin/sbatch", f'#!/bin/sh\n{sbatch} "$@" >/dev/null\necho Socket timed out >&2\nexit 1\n')
        farm = self.farm(PATH=f"{self.folder}/bin:{PATH}")
        jobs = self.await_gate(2)
        self.finish(self.farm("--resume"), 2, "another run is writing")
        farm.kill()
        self.finish(farm, -signal.SIGKILL, "Socket timed out; trying again")
        self.finish(self.start(LOCKSTEP, "report", "night", "--out", "early"), 2, "has not seen its job end")
        farm = self.farm("--resume")
        self.write("open", "")
        self.finish(farm, 0, "2 ended", "2 reports")
        self.assertEqual(self.await_gate(2), jobs)

        self.finish(self.farm("--resume", "--seed", "5"), 2, "began with another seed")
        self.finish(self.farm("--resume"), 0)
        self.assertEqual(self.await_gate(2), jobs)
        first, second = self.folder.glob("night/runs/**/report.json")
        os.truncate(first, 18)
        second.write_text(json.dumps(json.loads(second.read_text()) | {"stopped": "the disk was full"}))
        self.finish(self.start(LOCKSTEP, "report", "night/runs", "--out", "early"), 2, "damaged", "was full")
        self.finish(self.farm("--resume"), 0, "2 reports")

    def test_the_example_for_cron_compares_each_night_with_the_last(self) -> None:
        command = (EXAMPLES / "nightly.sh", "farm.toml", "nights")
        path = f"{LOCKSTEP.parent}:{PATH}"
        self.plan(HOST | {"nodes": "n[1-2]"})
        self.finish(self.start(*command, PATH=path), 0, "No failures")
        self.plan(HOST | {"nodes": "n[1-2]", "options": ["--fault", "floor-div-overflow"]})
        self.finish(self.start(*command, PATH=path), 1, "new failure")
        self.assertIn("new failure", (self.folder / "nights/latest/site/summary.md").read_text())

        # A damaged baseline costs no night its page, but is missed until that is accepted.
        self.write("nights/latest/site/merged.json", "{")
        self.plan(HOST | {"nodes": "gone"})
        self.finish(self.start(*command, PATH=path), 2, "no node gone", "the page has no baseline")
        self.plan(HOST | {"nodes": "n1"})
        self.finish(self.start(*command, PATH=path), 1, "node gone", "is not known", "/site baseline gone\n")
        self.finish(self.start(LOCKSTEP, "accept", "nights/latest/site", "baseline", "gone"), 0)
        self.finish(self.start(*command, PATH=path), 0, "Accepted losses")
        shutil.rmtree(self.folder / "nights/latest/site")
        self.finish(self.start(*command, PATH=path), 2, "there is no baseline")

    def test_a_node_that_leaves_the_plan_is_missed_on_every_night_and_on_resuming(self) -> None:
        self.plan(HOST | {"nodes": "n[1-2]"})
        self.finish(self.farm(out="0"), 0)
        self.plan(HOST | {"nodes": "n1"})
        for night in (1, 2):
            self.finish(self.farm("--baseline", f"{night - 1}/site", out=str(night)), 1, "node n2")
        self.finish(self.farm("--resume", out="2"), 1, "node n2")
        self.finish(self.start(LOCKSTEP, "accept", "2/site", "n2"), 0)
        self.finish(self.farm("--resume", out="2"), 0, "Accepted losses")
        self.finish(self.farm("--baseline", "2/runs", out="3"), 0)


def main() -> int:
    global cluster
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # the farms would inherit its being ignored
    # A socket's path must be short, and TMPDIR may be long.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.start()
            return 0 if unittest.main(exit=False).result.wasSuccessful() else 1
        finally:
            cluster.stop()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotRun as reason:
        if os.environ.get("LOCKSTEP_REQUIRE_SLURM"):
            sys.exit(f"LOCKSTEP_REQUIRE_SLURM is set, and Slurm cannot run: {reason}")
        print(f"skipped: {reason}")
        sys.exit(77)
