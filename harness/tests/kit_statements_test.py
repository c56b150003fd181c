"""The shipped adapters on runs of statements. `kit_statements_test.py Torch` tests one library."""

import importlib.util
import sys
import unittest

if not importlib.util.find_spec("numpy"):
    sys.exit(77)

import numpy as np
from kit_driver import KITS, Adapter, Run


def numbers(*shape, dtype="i4"):
    return np.arange(np.prod(shape), dtype=dtype).reshape(shape)


def argmax_of_row_sums():
    """The 1 is in row 14 of a channels-last array. torch.compile 2.11 counts that in memory order."""
    run = Run(statements=True)
    values = (numbers(4, 4, 8, 8) == 112).astype("f4").transpose(0, 2, 3, 1)
    x = run.view(run.buffer(values), [4, 4, 8, 8], [256, 1, 32, 4])
    sums = run.step("reduce", "sum", "f32", x, axis=3)
    run.output(run.step("reduce", "argmax", "i64", sums), "i64", [])
    return run


def copy_then_change():
    """torch.compile 2.11 gives the target the source's later values."""
    run = Run(statements=True)
    target = run.array(np.zeros((2, 3), "f4"), written=True)
    source = run.array(numbers(2, 3, dtype="f4"), written=True)
    k = run.constant("literal", np.float32(100))
    views = [run.slice("f32", one, np.s_[0:], np.s_[:]) for one in (target, source)]
    run.step("assign", "assign", "f32", *views)
    run.step("assign", "assign", "f32", source, run.step("map", "add", "f32", source, k))
    return run


class Statements:
    writes = True
    has_negative_strides = True

    @classmethod
    def setUpClass(cls):
        if not importlib.util.find_spec(cls.module):
            raise unittest.SkipTest(f"python3 has no {cls.module}")
        cls.adapter = cls.enterClassContext(Adapter(KITS / f"adapters/for_{cls.file}.py"))
        if cls.adapter.ready["kind"] != "ready":
            raise unittest.SkipTest(cls.adapter.ready["message"])

    def check(self, run, outputs=(), left=None, is_supported=True):
        """`left` has the buffers of written inputs. No other byte of the memory may change."""
        expected = Run()
        expected.memory = run.memory.copy()
        for output, values in zip(run.message["outputs"], outputs, strict=True):
            expected.values(output)[:] = np.ravel(values)
        for number, values in (left or {}).items():
            expected.values(run.message["inputs"][number])[:] = np.ravel(values)
        answer = self.adapter.ask(run)
        self.assertEqual(answer["kind"], "done" if is_supported else "unsupported", answer)
        if is_supported:
            told = [{"type": one["type"], "count": one["length"]} for one in run.message["outputs"]]
            self.assertEqual(answer["outputs"], told)
            for place in run.message["inputs"] + run.message["outputs"]:
                if "offset" in place:
                    np.testing.assert_array_equal(run.values(place), expected.values(place))
            self.assertEqual(run.memory, expected.memory)

    def check_known_fault(self, run, *expected):
        self.check(run, *expected, is_supported=self.writes or bool(run.message["outputs"]))

    def test_it_declares_them(self):
        ready = self.adapter.ready
        self.assertIn("statements", ready["features"])
        self.assertLessEqual({"slice", "transpose", "copy"}, set(ready["operations"]))
        self.assertEqual("assign" in ready["operations"], self.writes)

    def test_a_place_is_counted_in_row_major_order(self):
        self.check_known_fault(argmax_of_row_sums(), [14])

    def test_a_copy_keeps_its_sources_earlier_values(self):
        self.check_known_fault(copy_then_change(), [], {0: numbers(6), 1: numbers(6) + 100})

    def test_operands_and_outputs_broadcast(self):
        run = Run(statements=True)
        rows = run.view(run.buffer(numbers(9)), [2, 1, 3], [4, 0, 1], first=1)
        index = run.add(
            "inputs", {"form": "index", "type": "i32", "start": "5", "step": "-2", "shape": [4, 1]}
        )
        scalar = run.constant("scalar", np.int32(3))
        product = run.step("map", "mul", "i32", rows, scalar)
        run.output(run.step("map", "add", "i32", product, index), "i32", [2, 4, 3])
        run.output(product, "i32", [2, 2, 3])
        tripled = 3 * np.array([[[1, 2, 3]], [[5, 6, 7]]])
        self.check(run, [tripled + 5 - 2 * numbers(4, 1), np.broadcast_to(tripled, (2, 2, 3))])

    def test_reductions_scans_and_gathers_feed_later_steps(self):
        run = Run(statements=True)
        x, places = run.array(numbers(2, 3)), run.array(np.array([[5, 0], [1, 1]]))
        turned = run.step("view", "transpose", "i32", x, axes=[1, 0])
        sums = run.step("reduce", "sum", "i32", turned, axis=1, keepdims=1)
        run.output(run.step("map", "sub", "i32", turned, sums), "i32", [3, 2])
        run.output(run.step("reduce", "amax", "i32", x, keepdims=1), "i32", [1, 1])
        run.output(run.step("gather", "gather", "i32", turned, places), "i32", [2, 2])
        self.check(run, [[-3, 0, -4, -1, -5, -2], [5], [5, 0, 3, 3]])

    def test_a_scan_without_an_axis_keeps_the_shape(self):
        run = Run(statements=True)
        sums = run.step("scan", "cumsum", "i32", run.view(run.buffer(numbers(6)), [3, 2], [1, 3]))
        run.output(run.step("map", "neg", "i32", sums), "i32", [3, 2])
        self.check(
            run,
            [[0, -3, -4, -8, -10, -15]],
            is_supported=self.file != "torch_compile" or self.adapter.ready["gpu"],
        )

    def test_an_input_may_run_backwards(self):
        run = Run(statements=True)
        x = run.view(run.buffer(numbers(6)), [2, 3], [3, -1], first=2)
        run.output(run.step("map", "neg", "i32", x), "i32", [2, 3])
        self.check(run, [[-2, -1, 0, -5, -4, -3]], is_supported=self.has_negative_strides)

    def test_a_slice_may_run_backwards(self):
        run = Run(statements=True)
        part = run.slice("i32", run.array(numbers(2, 6)), np.s_[::-1], np.s_[-2:0:-3])
        run.output(run.step("map", "neg", "i32", part), "i32", [2, 2])
        self.check(run, [[-10, -7, -4, -1]])

    def test_one_program_may_have_other_shapes(self):
        for length in (3, 5):
            run = Run(statements=True, program=0)
            run.output(run.step("map", "neg", "i32", run.array(numbers(length))), "i32", [2, length])
            self.check(run, [np.tile(-numbers(length), 2)])

    def test_inputs_of_one_buffer_alias(self):
        run = Run(statements=True)
        buffer = run.buffer(numbers(6))
        whole, odd = run.view(buffer, [6], [1]), run.view(buffer, [3], [2], first=1, written=True)
        run.step("assign", "assign", "i32", odd, run.constant("literal", np.int32(-7)))
        run.output(run.step("reduce", "sum", "i32", whole), "i32", [])
        self.check(run, [-15], {odd: [0, -7, 2, -7, 4, -7]}, self.writes)

    def test_a_value_is_read_in_full_before_it_is_assigned(self):
        run = Run(statements=True)
        x = run.array(numbers(3, 3), written=True)
        lower, upper = (run.slice("i32", x, rows, np.s_[:2]) for rows in (np.s_[1:], np.s_[:-1]))
        run.step("assign", "assign", "i32", lower, upper)
        self.check(run, [], {x: [0, 1, 2, 0, 1, 5, 3, 4, 8]}, self.writes)

    def test_neither_a_copy_nor_a_cast_aliases(self):
        run = Run(statements=True)
        x, zero = run.array(numbers(3), written=True), run.constant("scalar", np.int32(0))
        for operation in ("copy", "cast"):
            run.output(run.step("map", operation, "i32", x), "i32", [3])
        run.step("assign", "assign", "i32", x, zero)
        self.check(run, [numbers(3)] * 2, {x: [0, 0, 0]}, self.writes)

    def test_a_scatter_writes_into_its_operand(self):
        run = Run(statements=True)
        x, places = run.array(numbers(4)), run.array(np.array([[3, 0], [3, 1]]))
        ten = run.constant("literal", np.int32(10))
        table = run.step("map", "neg", "i32", x)
        run.output(run.step("scatter", "atomic_add", "i32", table, places, ten), "i32", [4])
        run.output(run.step("map", "neg", "i32", table), "i32", [4])
        self.check(run, [[10, 9, -2, 17], [-10, -9, 2, -17]])

    def test_a_stand_alone_program_probes_outputs_and_written_inputs(self):
        run = Run(statements=True)
        buffer = run.buffer(numbers(6))
        whole, odd = run.view(buffer, [6], [1]), run.view(buffer, [3], [2], first=1, written=self.writes)
        negated = run.step("map", "neg", "i32", odd)
        if self.writes:
            run.step("assign", "assign", "i32", odd, negated)
        run.output(run.step("map", "add", "i32", negated, run.slice("i32", whole, np.s_[::2])), "i32", [3])
        probes = [({"output": 0}, 2, np.int32(-1)), ({"output": 0}, 0, np.int32(99))]
        probes += [({"input": odd}, 3, np.int32(-3))] if self.writes else []
        ran = self.adapter.reproduce(run, *probes, minds_errors=True)
        verdicts = [line.split()[0] for line in ran.stdout.splitlines()]
        self.assertEqual(verdicts, ["ok", "WRONG", *["ok"] * self.writes, "FAULT:"], ran.stderr)
        self.assertEqual(ran.returncode, 1)


class NumPy(Statements, unittest.TestCase):
    module = file = "numpy"

    def test_a_write_to_an_input_that_is_not_written_is_seen(self):
        run = copy_then_change()
        del run.message["inputs"][0]["written"]
        self.check(run, [], {0: numbers(6), 1: numbers(6) + 100})
        self.assertEqual(self.adapter.reproduce(copy_then_change(), changed_input=0).returncode, 1)

    def test_a_result_of_another_shape_is_the_librarys_fault(self):
        file = self.adapter.memory.with_name("turning.py")
        file.write_text(
            "from lockstep_kit import *\n"
            "class Turning(StatementAdapter):\n"
            "    name = version = dialect = 'exact'; imports = 'import numpy as np'\n"
            "    types = {'i32': 'np.int32'}; spellings = {INTEGERS: {'neg': '-{a}.T'}}\n"
            "    def strided(self, buffer, first, shape, strides): return buffer.reshape(shape)\n"
            "serve(Turning())"
        )
        run = Run(statements=True)
        run.output(run.step("map", "neg", "i32", run.array(numbers(2, 3))), "i32", [2, 3])
        with Adapter(file) as adapter:
            answer = adapter.ask(run)
            self.assertEqual(answer, {"id": 1, "kind": "error", "message": "wrong shape: (3, 2), not (2, 3)"})
            self.assertIn("FAULT: it gives", adapter.reproduce(run, minds_errors=True).stderr)


class CuPy(Statements, unittest.TestCase):
    module = file = "cupy"


class Torch(Statements, unittest.TestCase):
    module = file = "torch"
    has_negative_strides = False


class TorchCompile(Torch):
    file = "torch_compile"

    def check_known_fault(self, run, *expected):
        """2.11 is known to fail, so there the adapter must not hide that."""
        if not self.adapter.ready["version"].startswith("2.11."):
            return super().check_known_fault(run, *expected)
        with self.assertRaisesRegex(AssertionError, "Arrays are not equal"):
            super().check_known_fault(run, *expected)


class Jax(Statements, unittest.TestCase):
    module = file = "jax"
    writes = False


if __name__ == "__main__":
    unittest.main()
