"""An adapter gets stand-alone programs from its own methods, and the first released example still runs."""

import importlib.util
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

if not importlib.util.find_spec("numpy"):
    sys.exit(77)

import numpy as np
from kit_driver import Adapter, Run

RELEASED = Path(__file__).parent / "released/examples/python-adapter/adapter.py"
RIGHT, WRONG = (({"output": 0}, 1, np.int32(value)) for value in (9, 8))

# It works only once it is set up, and only on arrays of its own.
LIBRARY = """
class Tensor:
    def __init__(self, values, device):
        assert is_set_up and device.number == 3
        self.values, self.device, self.dtype, self.shape = values, device, values.dtype, values.shape
    def __add__(self, other):
        return Tensor(self.values + other, self.device)
class Device:
    def __init__(self, number):
        self.number = number
is_set_up = False
"""
HEAD = """
import sys
import numpy as np
from lockstep_kit import *
import mylib
mylib.is_set_up = True
class Base(Adapter):
    name = "mine"; version = "1"; dialect = "exact"
    imports = "import numpy as np"
    types = {"i32": "np.int32"}
    spellings = {INTEGERS: {"add": "{a} + {b}"}}
    def download(self, result: mylib.Tensor) -> Array:
        return result.values
"""


def add_seven():
    run = Run()
    a = run.add("inputs", {"form": "array", **run.buffer(np.array([1, 2, 3], "i4"))})
    run.output(run.step("map", "add", "i32", a, run.constant("scalar", np.int32(7))), "i32", [3])
    del run.message["outputs"][0]["shape"]
    return run


class StandAloneTest(unittest.TestCase):
    def start(self, source, *arguments):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "mylib.py").write_text(LIBRARY)
        (folder / "mine.py").write_text(f"{HEAD}{textwrap.dedent(source)}\nserve(Mine())")
        return self.enterContext(Adapter(folder / "mine.py", *arguments))

    def check_run(self, adapter):
        run = add_seven()
        answer = adapter.ask(run)
        self.assertEqual(answer.get("outputs"), [{"type": "i32", "count": 3}], answer)
        self.assertEqual(run.values(run.message["outputs"][0]).tolist(), [8, 9, 10])

    def check(self, adapter):
        self.check_run(adapter)
        self.assertIn("reproduce", adapter.ready["features"])
        for probe, status in ((RIGHT, 0), (WRONG, 1)):
            ran = adapter.reproduce(add_seven(), probe, minds_errors=True)
            self.assertEqual(ran.returncode, status, ran.stderr)
            self.assertIn("actual 9 ", ran.stdout)

    def test_the_released_example(self):
        self.check(self.enterContext(Adapter(RELEASED)))

    def test_methods_come_with_the_names_and_settings_that_they_need(self):
        source = """
            import lockstep_kit
            if len(sys.argv) < 2:
                sys.exit("usage")
            NUMBER = int(sys.argv[1])
            def tensor(array: Array, device):
                if WANTS_GPU or lockstep_kit.WANTS_GPU:
                    raise Skipped("no card")
                return mylib.Tensor(array, device)
            class Mine(Base):
                def __init__(self):
                    super().__init__()
                    self.device = mylib.Device(NUMBER)
                def upload(self, array, kind):
                    return tensor(super().upload(array, kind), self.device)
                def scalar(self, given):
                    return given.value
        """
        self.check(self.start(source, "3"))

    def test_an_exit_while_setting_up_does_not_claim_the_fault(self):
        source = """
            import os
            if "LOCKSTEP_MEMORY" not in os.environ:
                sys.exit("no card")
            class Mine(Base):
                upload = lambda self, array, kind: mylib.Tensor(array, mylib.Device(3))
        """
        self.assertEqual(self.start(source).reproduce(add_seven(), WRONG).returncode, 2)

    def test_a_kernel_is_launched_by_its_adapters_method(self):
        source = r"""
            class Mine(KernelAdapter, Base):
                kernel = "def program({parameters}):\n    for i in range(n):\n        {body}"
                load, store = "{array}[i]", "{array}[i] = {value}"
                def download(self, result):
                    return result
                def launch(self, kernel, count, arguments):
                    kernel(count, *arguments)
        """
        self.check(self.start(source))

    def test_what_cannot_be_copied_is_said(self):
        for member, reason in (
            ("def compile(self, function): return calls and function", "use calls, which needs the kit"),
            ("def build(self, program): return super().build(program)", "overrides build"),
        ):
            adapter = self.start(f"class Mine(Base):\n    download = lambda _, x: x\n    {member}")
            self.check_run(adapter)
            answer = adapter.ask(add_seven(), "reproduce", probes=[], minds_errors=False)
            self.assertEqual(answer["kind"], "unsupported")
            self.assertIn(reason, answer["message"])

    def test_an_adapter_may_spell_its_methods_itself(self):
        source = """
            class Mine(Base):
                alone = Alone(
                    setup=f"sys.path.append({sys.path[0]!r}); import mylib; mylib.is_set_up = True",
                    download="{result}.values",
                )
                def argument(self, given, values):
                    return mylib.Tensor(super().argument(given, values), mylib.Device(3))
                def spell_argument(self, alone, given, array):
                    return f"mylib.Tensor({super().spell_argument(alone, given, array)}, mylib.Device(3))"
        """
        self.check(self.start(source))


if __name__ == "__main__":
    unittest.main()
