"""Triton kernels. Its CPU mode is its interpreter."""

import os
from functools import cached_property, partial
from typing import Any

from lockstep_binding.versions import require_supported
from lockstep_kit import (
    FLOATS,
    FP8,
    HALVES,
    INTEGERS,
    NUMBERS,
    TYPES,
    WANTS_GPU,
    WIDE,
    Input,
    KernelAdapter,
    Program,
    Step,
    Table,
    calls,
    serve,
)

os.environ["TRITON_INTERPRET"] = "0" if WANTS_GPU else "1"

import torch
import triton

require_supported("Triton", triton.__version__)

import triton_folds
from common import ARITHMETIC, BITS, BOOL, COMPARISONS, LOGIC, TWO, WORDS, atomic_calls, merged, type_names
from tensors import (
    BESIDE_FP8,
    DEVICE,
    OnTensors,
    refuse_far_from_fp8,
    refuse_other_overflow,
    skip_types_that_triton_lacks,
    triton_capability,
)

BLOCK = 1024

# Triton would compile a scalar in if it were 1, and again whenever it or the count were a multiple of 16.
KERNEL = f"""\
@triton.jit(do_not_specialize=['n', 'v0', 'v1', 'v2'])
def program({{parameters}}):
    i = tl.program_id(0) * {BLOCK} + tl.arange(0, {BLOCK})
    inside = i < n
    {{body}}"""

INVERSION = f"""\
@triton.jit
def invert(n, to, source):
    i = tl.program_id(0).to(tl.int64) * {BLOCK} + tl.arange(0, {BLOCK})
    tl.store(to + i, ~tl.load(source + i, mask=i < n), mask=i < n)"""

# An exchange of floats; and, in Triton 3.6 under NumPy 2.4, a loop whose bound is an argument.
INTERPRETER_LACKS = ("Unsupported data type", "only 0-dimensional arrays can be converted")

atomics = partial(atomic_calls, "tl.atomic_", operands="{a} + {b}, {c}, mask=inside")

LANGUAGE: Table = {
    TYPES: {
        "cast": "{a}.to({T})",
        "select": "tl.where({a}, {b}, {c})",
        "gather": "tl.load({a} + {b}, mask=inside)",
        "scatter": "tl.store({a} + {b}, {c}, mask=inside)",
    },
    WORDS: atomics("add min max and or xor exch=xchg"),
    HALVES: atomics("add"),
    BOOL: {**LOGIC, **COMPARISONS},
    NUMBERS: {**ARITHMETIC, **COMPARISONS, "abs": "tl.abs({a})", "rem_trunc": "{a} % {b}"},
    INTEGERS: {
        **BITS,
        **calls("tl.", "min=minimum max=maximum", TWO),
        "div_trunc": "{a} // {b}",
        "div_ceil": "tl.cdiv({a}, {b})",
    },
    ("u32", "u64"): {"mul_hi": "tl.umulhi({a}, {b})"},
    FLOATS: {
        **calls("tl.", "fmin=minimum fmax=maximum", TWO),
        **calls("tl.", "min=minimum max=maximum", TWO + ", propagate_nan=tl.PropagateNan.ALL"),
        "div": "{a} / {b}",
        "clip": "tl.clamp({a}, {b}, {c}, propagate_nan=tl.PropagateNan.ALL)",
        "fma": "tl.fma({a}, {b}, {c})",
    },
    WIDE: {
        **calls("tl.", "floor ceil sqrt rsqrt exp exp2 log log2 sin cos erf"),
        **atomics("add min max exch=xchg"),
    },
    BESIDE_FP8: {"cast_sat": "{a}.to({T})"},
    ("f32",): {"div_rn": "tl.div_rn({a}, {b})", "sqrt_rn": "tl.sqrt_rn({a})"},
}
LIBDEVICE: Table = {
    ("i32", "i64"): calls("libdevice.", "popcount=popc clz ffs bitreverse=brev"),
    WIDE: {
        **calls("libdevice.", "trunc rint round_away=round isnan isinf signbit logb cbrt rcbrt"),
        **calls("libdevice.", "exp10 expm1 log10 log1p tan sinpi cospi asin acos atan sinh cosh tanh"),
        **calls("libdevice.", "asinh acosh atanh erfc erfinv erfcinv normcdf normcdfinv tgamma lgamma"),
        **calls("libdevice.", "copysign rem_nearest=remainder fdim nextafter hypot pow atan2 ldexp", TWO),
    },
}


class Triton(KernelAdapter, OnTensors):
    name = dialect = "triton"
    expectations = "triton" if WANTS_GPU else "triton-cpu"
    version = triton.__version__
    versions = {"torch": str(torch.__version__)}
    programs = 5
    imports = (
        "import torch\nimport triton\nimport triton.language as tl\n"
        "from triton.language.extra import libdevice" + triton_folds.HELPERS
    )
    types = type_names("tl", bool="int1", f8e4m3="float8e4nv", f8e5m2="float8e5")
    if WANTS_GPU:  # The interpreter is documented to lack it.
        types["bf16"] = "tl.bfloat16"
    kernel = KERNEL
    load = "tl.load({array} + ({place}), mask=inside, other=1.0)"
    store = "tl.store({array} + ({place}), {value}, mask=inside)"
    literal = "tl.full((), {value}, {T})"
    index = "(i * {step} + {start}).to({T})"
    step = "({value}).to({T})"  # as a store does, where Triton has promoted
    spellings = merged(
        LANGUAGE, triton_folds.TABLE, *([LIBDEVICE, triton_folds.COMPILED_ONLY] if WANTS_GPU else [])
    )

    def spell_index(self, given: Input) -> str:
        index = super().spell_index(given)
        return index.replace("(i ", "(i.to(tl.int64) ") if given.type in ("i64", "u64") else index

    def spell(self, program: Program, step: Step, operands: list[str]) -> str:
        refuse_far_from_fp8(program, step)
        refuse_other_overflow(program, step, FP8)
        return super().spell(program, step, operands)

    def source(self, program: Program) -> list[str]:
        if WANTS_GPU:
            skip_types_that_triton_lacks(program, triton_capability())
        if program.last_step.is_fold:
            return triton_folds.source(self, program)
        lines = super().source(program)
        return (
            [line.replace("program_id(0)", "program_id(0).to(tl.int64)") for line in lines]
            if program.is_huge
            else lines
        )

    def spell_fold(self, program: Program, arguments: list[str]) -> list[str]:
        lines, *numbers = triton_folds.lines_of(program)
        passed = ", ".join(map(str, [program.count, *arguments, *numbers]))
        return [f"program[({lines},)]({passed})"] if lines != 0 else []

    def lacks(self, error: Exception) -> bool:
        return not WANTS_GPU and any(lack in str(error) for lack in INTERPRETER_LACKS)

    def parameter(self, name: str, given: Input) -> str:
        return f"{name}: {self.types[given.type]}"

    def scalar(self, given: Input) -> Any:
        return given.value

    def launch(self, kernel: Any, count: int, arguments: list[Any]) -> None:
        kernel[(triton.cdiv(count, BLOCK),)](count, *arguments)

    @cached_property
    def inversion(self) -> Any:
        return self.define(INVERSION).invert

    def queue_inversion(self, to: Any, source: Any) -> None:
        self.launch(self.inversion, to.numel(), [to, source])

    def compile_call(self, callee: str) -> None:
        trial = self.define(f"@triton.jit\ndef trial(n, a):\n    tl.store(a, tl.{callee}(tl.load(a)))").trial
        self.launch(trial, 1, [torch.zeros(1, dtype=torch.int32, device=DEVICE)])


if __name__ == "__main__":
    serve(Triton())
