"""What `lockstep farm` makes of its file, with no Slurm on the PATH; and the example for CI."""

import datetime
import os
import re
import shlex
import shutil
import time
import unittest
import unittest.mock
from pathlib import Path
from typing import Any

from user import EXAMPLES, HOSTILE, LOCKSTEP, FarmTest, toml

NODES = """\
g1|all|infinite|gpu:a100:4(S:0,1),gpu:t4:2(S:1),shard:8|idle|none
g1|main*|2:00:00|gpu:a100:4(S:0,1),gpu:t4:2(S:1),shard:8|idle|none
g2|all|infinite|gpu:8|drained|fan | pump
g3|all|infinite|(null)|idle~|none
"""


class File(FarmTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment = {"PATH": str(self.folder / "bin"), "TZ": "UTC"}

    def pretend_nodes(self) -> None:
        self.write("bin/sinfo", f"#!/bin/sh\necho 'a warning' >&2\nprintf %s {shlex.quote(NODES)}\n")
        self.write("bin/scontrol", "#!/bin/sh\nIFS=,\nprintf '%s\\n' $3\n")

    def dry_run(self, text: str, status: int = 0, *sayings: str, out: str = "night") -> str:
        self.write("farm.toml", text)
        farm = self.start(LOCKSTEP, "farm", "farm.toml", "--out", out, "--dry-run")
        output = self.finish(farm, status, *sayings)
        self.assertFalse((self.folder / out).exists())
        return output

    def jobs(
        self, groups: list[dict[str, Any]], out: str = "night", **top: Any
    ) -> dict[str, tuple[list[str], str]]:
        """Each one's sbatch command and script, by its name."""
        output = self.dry_run(toml(groups, **top), out=out)
        found = re.findall(r"^# (\S+)\n(sbatch .*?)\n(#!.*?^lockstep_end\n)", output, re.M | re.S)
        return {name: (shlex.split(command), script) for name, command, script in found}

    def test_by_default_a_job_takes_a_whole_node_and_requires_a_gpu(self) -> None:
        self.pretend_nodes()
        jobs = self.jobs([{"partition": "all"}])
        self.assertEqual(list(jobs), ["all.g1", "all.g2", "all.g3"])
        for (command, script), cards in zip(
            jobs.values(), (["--gres=gpu:6"], ["--gres=gpu:8"], []), strict=True
        ):
            self.assertEqual(
                command[1 : command.index("--ignore-pbs")], ["--time=480", *cards, "--exclusive", "--mem=0"]
            )
            self.assertIn("--backend nvrtc --tier quick --seed 0 --device all --require-gpu", script)

    def test_each_backend_gets_what_it_can_use(self) -> None:
        self.pretend_nodes()
        group = {"backends": ["nvcc", "cupy", "host"], "archs": ["75", "oldest"], "tier": "nightly"}
        jobs = self.jobs(
            [
                group | {"name": "a", "nodes": "g1", "cards": 2, "sbatch": ["--qos=low"]},
                group | {"name": "b", "partition": "all", "exclude": "g1", "cards": 0, "split": True},
            ],
            sbatch="--account=ci",
        )
        self.assertEqual(list(jobs), ["a.g1", "b.g2", "b.g3"])
        command, script = jobs["a.g1"]
        self.assertEqual(
            command[1:6], ["--time=120", "--gres=gpu:2", "--account=ci", "--qos=low", "--ignore-pbs"]
        )
        self.assertIn("--partition=main", command)
        runs = r"^lockstep_run \w+ --backend \w+ --tier nightly --seed 0 (.*?) ?--resume --out"
        on_cards, archs = "--device all --require-gpu", "--arch 75 --arch oldest"
        self.assertEqual(re.findall(runs, script, re.M), [f"{on_cards} {archs}", on_cards, ""])
        self.assertEqual(
            re.findall(runs, jobs["b.g3"][1], re.M),
            [f"{archs} --shard 2/2", "--device cpu --shard 2/2", "--shard 2/2"],
        )

    def test_text_stays_text_and_set_up_lines_are_shell(self) -> None:
        text = HOSTILE + "\n#SBATCH --array=1-9\n"
        program = self.write(HOSTILE + "!/echo", '#!/bin/sh\nprintf \'%s\\0\' "$GREETING" "$@" >words\n')
        group = {"nodes": "g1", "backends": ["env " + text], "options": ["--toolkit", text], "cards": 0}
        setup = ["set -eu # a comment", "GREETING=$(echo hello)\r\nexport GREETING"]
        jobs = self.jobs([group], HOSTILE, program=str(program), setup=setup, sbatch=["--comment=" + HOSTILE])
        command, script = jobs["group1.NODE"]
        self.assertIn("--comment=" + HOSTILE, command)
        self.write(command[-2], script)
        self.finish(self.start(*command[-2:], PATH=os.defpath), 0)
        words = (self.folder / "words").read_text().split("\0")
        self.assertEqual(words[:4], ["hello", "run", "--backend", "env " + text])
        self.assertEqual(words[words.index("--toolkit") + 1], text)
        self.assertEqual(words[-2], f"{self.folder}/{HOSTILE}/runs/group1.NODE/adapter-1")
        self.assertFalse((self.folder / "hit").exists())
        self.finish(self.start(command[-2], "1", PATH=os.defpath), 2, "the deadline has passed")

    def test_a_set_up_line_that_fails_ends_the_job_wherever_it_stands(self) -> None:
        program = self.write("echo", '#!/bin/sh\necho "it ran with $A"\n')
        self.write(
            "profile",
            "false\n[ -e absent ] && echo never\nmodule() { false; [ $2 = cuda ]; }\ndeclare -x A=1\n",
        )
        self.write("strict", "set -e\nfalse\ntrue\n")
        for lines, is_sound in [
            ("module load cuda", True),
            ("source /etc/profile", True),
            ("if false\nthen\n  false\nfi\n\n# it's a comment", True),
            ("false ||\n  true\ntest a \\\n  = a", True),
            ("cat <<END\nfalse\nEND\nB='\nfalse\n'", True),
            ("set -e\nsource ./profile", True),
            ("source ./absent", False),
            ("module load absent", False),
            ("false; true", False),
            ("cd absent && true", False),
            ("for one in absent cuda; do\n  module load $one\ndone", False),
            ("B=$(false)", False),
            ("source ./strict", False),
            ("echo 'unclosed", False),
        ]:
            with self.subTest(lines):
                setup = ["source ./profile", f"true\n{lines}\ntrue"]
                command, script = self.jobs([{"nodes": "g1"}], program=str(program), setup=setup)[
                    "group1.NODE"
                ]
                self.write(command[-2], script)
                output = self.start(*command[-2:], PATH=os.defpath).communicate()[0]
                self.assertEqual("it ran with 1" in output, is_sound, output)
                ending = Path(command[-2]).with_suffix(".ended").read_text()
                self.assertEqual(ending, "ended 0\n" if is_sound else "ended\n")
                shutil.rmtree(self.folder / "night")

    def test_a_deadline_is_a_span_or_the_next_such_time(self) -> None:
        def seconds_until(deadline: str) -> float:
            return int(self.jobs([{"nodes": "g1"}], deadline=deadline)["group1.NODE"][0][-1]) - time.time()

        self.assertAlmostEqual(seconds_until("5h30m"), 5.5 * 3600, delta=120)
        for hours in (3, 21):
            then = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=hours)
            self.assertAlmostEqual(seconds_until(f"{then:%H:%M}"), hours * 3600, delta=180)

    def test_the_example_reads_however_it_was_saved(self) -> None:
        text = (EXAMPLES / "farm.toml").read_text()
        outputs = [
            self.dry_run(form, 0, "Slurm is not here")
            for form in (text, "\ufeff" + text.replace("\n", "\r\n"))
        ]
        scripts = [
            [line for line in output.splitlines() if not line.startswith("sbatch")] for output in outputs
        ]
        self.assertEqual(scripts[0], scripts[1])
        self.assertEqual(outputs[0].count("#!/bin/bash"), text.count("[[group]]"))

    def test_a_kept_file_of_each_schema_still_means_the_same(self) -> None:
        self.pretend_nodes()
        text = Path(__file__).with_name("schema-1.toml").read_text()
        self.dry_run(
            text,
            0,
            "# old.g3\nsbatch --time=330 --gres=gpu:2 --account=ci --mem=32G ",
            "/opt/lockstep/bin/lockstep run",
            "lockstep_add 'source /etc/profile'\nlockstep_add 'module load cuda'",
            "--backend nvcc --tier nightly --seed 0 --device all --require-gpu --arch oldest --shard 2/2",
            "--binding runtime --resume",
            "-- 'integer/*'",
        )
        self.dry_run(text.replace("schema = 1", "schema = 2"), 2, "schema")

    def test_a_slip_is_refused_with_its_line(self) -> None:
        for key, value, saying in [
            ("backend", "nvrtc", "the nearest is 'backends'"),
            ("backends", ["nvrt"], "the nearest is 'nvrtc'"),
            ("backends", [], "backends is empty"),
            ("backends", ["nvcc", "nvcc"], "named twice"),
            ("archs", [75], "must be a string"),
            ("archs", ["ampere"], "unknown architecture"),
            ("tier", "night", "the nearest is 'nightly'"),
            ("filters", ["integr/*"], "the nearest is 'integer/*'"),
            ("options", ["--time-out", "5"], "the nearest is '--timeout'"),
            ("options", ["--out=elsewhere"], "use lockstep farm --out"),
            ("options", ["integer/*"], "use the key 'filters'"),
            ("options", ["--python", "python3"], "--python is not for nvrtc"),
            ("sbatch", ["--account", "ci"], "each in one string"),
            ("sbatch", ["--arr=1-4"], "cannot have --array"),
            ("sbatch", ["--job-name=mine"], "cannot have --job-name"),
            ("nodes", "./farm.toml", "no list of nodes"),
            ("name", "../up", "a name has at most"),
            ("cards", -1, "must be an integer"),
            ("split", "yes", "true or false"),
            ("setup", ["a\0b"], "control character"),
        ]:
            with self.subTest(saying):
                output = self.dry_run(toml([{"partition": "p", key: value}]), 2, "farm.toml:4: ", saying)
                self.assertEqual(output.count("\n"), 1)
        for text, saying in [
            (toml([]), "needs a [[group]]"),
            (toml([{}]), "needs a partition, or nodes"),
            (toml([{"partition": "p"}] * 2), "two groups are called p"),
            (toml([{"nodes": "a", "backends": "host", "cards": "all"}]), "would test no card"),
            (toml([{"nodes": "a", "backends": "cupy", "archs": "75"}]), "archs is for the nvrtc"),
            *[
                (toml([{"nodes": "a"}], deadline=bad), "deadline takes")
                for bad in ("6", "0s", "25:00", "1m1h", "999h")
            ],
        ]:
            with self.subTest(text):
                self.dry_run(text, 2, saying)

    def test_a_dry_run_fails_for_what_slurm_does_not_have(self) -> None:
        self.pretend_nodes()
        self.dry_run(toml([{"partition": "mian"}]), 2, "the nearest is 'main'")
        self.dry_run(toml([{"partition": "main", "nodes": "g1,g2"}]), 2, "no node g2 in main", "# main.g1")

    def test_bad_usage_submits_and_writes_nothing(self) -> None:
        self.write("farm.toml", toml([{"nodes": "g1"}]))
        self.write("old/runs/report.json", "")
        self.write("torn/jobs/name", "mine\n")
        self.write("web/site/index.html", "mine\n")
        for words, saying in [
            ("farm.toml", "needs --out"),
            ("--out new", "needs one TOML file"),
            ("absent.toml --out new", "absent.toml"),
            ("farm.toml --out new", "sinfo is not on the PATH"),
            ("farm.toml --out new --baseline absent", "no baseline at absent"),
            ("farm.toml --out new\\er", "backslash"),
            ("farm.toml --out old", "holds a night already"),
            ("farm.toml --out old --resume", "that no farm wrote"),
            ("farm.toml --out web", "index.html was not written by"),
            ("farm.toml --out . --baseline web/site", "another night than --out"),
            ("farm.toml --out torn --resume", "name is damaged"),
        ]:
            with self.subTest(words):
                self.finish(self.start(LOCKSTEP, "farm", *words.split()), 2, saying)
        self.assertEqual(
            sorted(path.name for path in self.folder.iterdir()), ["farm.toml", "old", "torn", "web"]
        )


class Workflow(FarmTest):
    """The steps of the example for CI, on a simulated card."""

    def job(self, options: str, accept: str = "") -> tuple[bool, str]:
        """Whether it passes, and its summary."""
        driver = os.environ["LOCKSTEP_SIMULATED_DRIVER"]
        words = f"'runtime/query/*' --code ptx --no-cache --libcuda {shlex.quote(driver)} {options}"
        self.write(
            "bin/lockstep",
            f'#!/bin/sh\n[ "$1" != run ] || set -- "$@" {words}\nexec {shlex.quote(str(LOCKSTEP))} "$@"\n',
        )
        summary, variables = self.write("summary", ""), self.write("variables", "")
        self.environment = os.environ | {
            "ACCEPT": accept,
            "HOME": str(self.folder / "home"),
            "PATH": f"{self.folder}/bin:{os.defpath}",
            "GITHUB_ACTOR": "someone",
            "GITHUB_ENV": str(variables),
            "GITHUB_REPOSITORY": "owner/name",
            "GITHUB_RUN_NUMBER": "7",
            "GITHUB_STEP_SUMMARY": str(summary),
        }
        passes = True
        for step in (EXAMPLES / "gpu-workflow.yml").read_text().split("      - name: ")[1:]:
            found = re.search(r"run: \|?(.*(?:\n {10}.*)*)", step)
            if (passes or "!cancelled()" in step) and (accept or "inputs.accept" not in step):
                shell = self.start("bash", "-ec", found[1] if found else "test -d site")
                shell.communicate()
                passes &= shell.returncode == 0
                self.environment |= dict(re.findall(r"(\w+)=(.*)", variables.read_text()))
        return passes, summary.read_text()

    def test_a_failure_fails_each_job_until_it_is_mended(self) -> None:
        self.assertTrue(self.job("")[0])
        for saying in ("2 new failures", "2 older failures"):
            passes, summary = self.job("--fault kilohertz-as-hertz")
            self.assertFalse(passes)
            self.assertIn(saying, summary)
        self.assertTrue(self.job("")[0])

    def test_so_does_the_loss_of_what_only_a_failed_job_had_until_it_is_accepted(self) -> None:
        self.assertTrue(self.job("")[0])
        self.assertFalse(self.job("runtime/compile/i32/source --fault kilohertz-as-hertz")[0])
        for _ in range(2):
            passes, summary = self.job("")
            self.assertFalse(passes)
            self.assertIn("1 case missing", summary)
        passes, summary = self.job("", accept="*")
        self.assertTrue(passes)
        self.assertIn("asked for by someone", summary)

    def test_a_runner_with_no_card_fails(self) -> None:
        self.enterContext(unittest.mock.patch.dict(os.environ, SIMULATED_CARDS=""))
        self.assertFalse(self.job("")[0])


if __name__ == "__main__":
    unittest.main()
