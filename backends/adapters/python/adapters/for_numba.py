"""Numba's CUDA kernels. Its CPU mode is its simulator."""

import os
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

from lockstep_binding.versions import require_supported
from lockstep_kit import (
    INTEGERS,
    NUMBERS,
    TYPES,
    WANTS_GPU,
    WIDE,
    Array,
    KernelAdapter,
    Program,
    Table,
    Unsupported,
    calls,
    serve,
)

import numpy as np

os.environ["NUMBA_ENABLE_CUDASIM"] = "0" if WANTS_GPU else "1"
os.environ.setdefault("NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS", "0")
# numba-cuda 0.30 refers to this name, which NumPy 2.5 dropped, and would fail on its first kernel.
vars(np).setdefault("row_stack", np.vstack)

import numba
import numba_cuda

require_supported("numba-cuda", numba_cuda.__version__)

from numba import cuda

from common import (
    ARITHMETIC,
    BITS,
    BOOL,
    COMPARISONS,
    LOGIC,
    PYTHON_DIVISION,
    TWO,
    WORDS,
    atomic_calls,
    merged,
    type_names,
)

BLOCK = 256

KERNEL = """\
@cuda.jit
def program({parameters}):
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        {body}"""

atomics = partial(atomic_calls, "cuda.atomic.", operands="{a}, {b}, {c}")


def in_mask(call: str) -> str:
    return f"cuda.{call} if {{b}} >> cuda.laneid & 1 else 0"


PYTHON: Table = {
    TYPES: {
        "cast": "{a}",
        "select": "{b} if {a} else {c}",
        "gather": "{a}[{b}]",
        "scatter": "{a}[{b}] = {c}",
    },
    WORDS: atomics("add sub min max and=and_ or=or_ xor exch")
    | atomics("cas", operands="{a}, {b}, {c}, {d}"),
    ("u32", "u64"): atomics("inc dec"),
    BOOL: {**LOGIC, **COMPARISONS, "not": "not {a}"},
    NUMBERS: {**ARITHMETIC, **COMPARISONS, "abs": "abs({a})"},
    INTEGERS: {
        **PYTHON_DIVISION,
        **BITS,
        **calls("", "min max", TWO),
        "pow": "{a} ** {b}",
    },
    ("f16", *WIDE): {"div": "{a} / {b}"},
    WIDE: {
        **PYTHON_DIVISION,
        **atomics("add sub"),
        # By their docs they give what an atomic load finds, which need not be the value that they replace.
        **calls("cuda.atomic.", "atomic_min=min atomic_max=max", "{a}, {b}, {c}"),
        "pow": "{a} ** {b}",
    },
    INTEGERS + WIDE: {"sum": "a + b", "prod": "a * b", "amin": "min(a, b)", "amax": "max(a, b)"},
}
# The simulator has Python's own math, which raises where a kernel's gives NaN.
DEVICE_FUNCTIONS: Table = {
    BOOL: {
        "vote_any": in_mask("any_sync({b}, {a})"),
        "vote_all": in_mask("all_sync({b}, {a})"),
        "ballot": in_mask("ballot_sync({b}, {a})"),
    },
    ("i32", "i64", *WIDE): {"match_any": in_mask("match_any_sync({b}, {a})")},
    WORDS: calls("cuda.", "popcount=popc clz ffs"),
    ("u32", "u64"): calls("cuda.", "bitreverse=brev"),
    ("f16", *WIDE): {
        **calls("math.", "sqrt exp log log2 log10 sin cos tanh"),
    },
    WIDE: {
        **calls("math.", "isnan isinf isfinite exp2 expm1 log1p tan asin acos atan sinh cosh"),
        **calls("math.", "asinh acosh atanh erf erfc tgamma=gamma lgamma"),
        **calls("math.", "rem_trunc=fmod rem_nearest=remainder copysign nextafter hypot atan2 ldexp", TWO),
        **calls("math.", "floor ceil"),
        **calls("", "min max", TWO),
        "cbrt": "cuda.cbrt({a})",
        "fma": "cuda.fma({a}, {b}, {c})",
        "frexp_fraction": "math.frexp({a})[0]",
        "modf_fraction": "math.modf({a})[0]",
    },
}


class Numba(KernelAdapter):
    name = "numba"
    dialect = expectations = "numba" if WANTS_GPU else "numba-cpu"
    version = numba_cuda.__version__
    versions = {"numba-core": numba.__version__}
    gpu = WANTS_GPU
    programs = 5
    imports = "import math\nimport numpy as np\nfrom numba import cuda"
    types = type_names("np")
    kernel = KERNEL
    load = "{array}[{place}]"
    store = "{array}[{place}] = {value}"
    literal = "{T}({value})"
    index = "{T}(np.int64(i) * {step} + {start})"
    step = "{T}({value})"  # as a store does, where Numba has widened
    spellings = merged(PYTHON, DEVICE_FUNCTIONS) if WANTS_GPU else PYTHON

    def upload(self, array: Array, kind: str) -> Any:
        return cuda.to_device(array.copy())

    def download(self, result: Any) -> Array:
        values: Array = result.copy_to_host()
        return values

    def launch(self, kernel: Any, count: int, arguments: list[Any]) -> None:
        # The simulator starts a thread of Python for each of the kernel's.
        kernel[(-(-count // BLOCK), BLOCK) if WANTS_GPU else (1, 1)](count, *arguments)

    def join(self, arrays: list[Any]) -> Any:
        whole = cuda.device_array(sum(array.size for array in arrays), arrays[0].dtype)
        for array, end in zip(arrays, accumulate(array.size for array in arrays), strict=True):
            whole[end - array.size : end].copy_to_device(array)
        return whole

    def source(self, program: Program) -> list[str]:
        last = program.last_step
        if not last.is_fold:
            return super().source(program)
        if (
            len(program.shape) != 1
            or len(program.steps) != 1
            or program.inputs[last.operands[0]].form != "array"
        ):
            raise Unsupported("cuda.reduce takes a whole array of one dimension")
        return [f"program = cuda.reduce(lambda a, b: {self.table[last.operation, last.type]})"]

    def spell_fold(self, program: Program, arguments: list[str]) -> list[str]:
        (array, out), operation = arguments, program.last_step.operation
        first = (
            f"{array}[:1].copy_to_host()[0]" if operation in ("amin", "amax") else int(operation == "prod")
        )
        return [f"{out}.copy_to_device(np.array([program({array}, init={first})]).astype({array}.dtype))"]

    def free_memory(self) -> int:
        return int(cuda.current_context().get_memory_info().free)

    def allocate(self, size: int) -> Any:
        return cuda.device_array(size, np.uint8)

    @cached_property
    def inversion(self) -> Any:
        return self.define(KERNEL.format(parameters="n, to, source", body="to[i] = ~source[i]")).program

    def invert(self, to: Any, source: Any, stream: int) -> None:
        self.inversion[-(-to.size // BLOCK), BLOCK, cuda.external_stream(stream)](to.size, to, source)

    def compile_call(self, callee: str) -> None:
        trial = self.define(KERNEL.format(parameters="n, a", body=f"a[i] = {callee}(a[i])")).program
        self.launch(trial, 1, [cuda.to_device(np.zeros(1, np.int32))])


if __name__ == "__main__":
    serve(Numba())
