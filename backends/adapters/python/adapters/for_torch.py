"""PyTorch in eager mode."""

from typing import Any

from lockstep_binding.versions import release_of
from lockstep_kit import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    TYPES,
    Input,
    Program,
    StatementAdapter,
    Step,
    Table,
    Unsupported,
    calls,
    serve,
)

import torch

from common import ALONG, ARITHMETIC, BITS, BOOL, COMPARISONS, LOGIC, PYTHON_DIVISION, TWO
from tensors import DEVICE, TORCH_TYPES, OnTensors, refuse_other_overflow, tensor_of

TENSORS = "{A}, {B}"

# https://github.com/pytorch/pytorch/pull/178817. Before it, an overflow gave NaN.
SATURATING = ("f8e4m3",) if release_of(torch.__version__) >= (2, 12) else ()

# The 8-bit floats are documented as types for storage, with casts and little else.
TABLE: Table = {
    TYPES: {
        "cast": "{a}.to({T})",
        "gather": "{a}[{b}]",
        "scatter": "{a}.index_put(({b},), {c})",
        "copy": "{a}.clone()",
        "slice": "{a}[{slices}]",
        "transpose": "{a}.permute({axes})",
        "assign": "{a}[{slices}] = {b}",
    },
    BOOL + NUMBERS: {
        **calls("torch.", "amin amax", ALONG),
        "cummin": "torch.cummin({a}, {axis}).values",
        "cummax": "torch.cummax({a}, {axis}).values",
        **COMPARISONS,
        **calls("torch.", "sign isnan isinf isfinite signbit"),
        **calls("torch.", "min=minimum max=maximum fmin fmax", TENSORS),
        "select": "torch.where({A}, {B}, {C})",
    },
    # For u8 these are documented to give a u8.
    tuple(kind for kind in BOOL + NUMBERS if kind != "u8"): calls("torch.", "any all", ALONG),
    BOOL: {**LOGIC, "add": "{a} + {b}", "mul": "{a} * {b}"},
    NUMBERS: {
        **calls("torch.", "sum prod cumsum cumprod", ALONG + ", dtype={T}"),
        **calls("torch.", "argmin argmax", ALONG),
        "atomic_add": "{a}.index_add(0, {b}, {c})",
        "atomic_min": "{a}.scatter_reduce(0, {b}.long(), {c}, 'amin')",
        "atomic_max": "{a}.scatter_reduce(0, {b}.long(), {c}, 'amax')",
        **({"cast_sat": "{a}.to({T})"} if SATURATING else {}),
        **ARITHMETIC,
        **PYTHON_DIVISION,
        **calls("torch.", "abs floor ceil trunc rint=round"),
        "clip": "torch.clamp({A}, {B}, {C})",
        "div_trunc": "torch.div({A}, {b}, rounding_mode='trunc')",
        "rem_trunc": "torch.fmod({A}, {b})",
        "pow": "{a} ** {b}",
    },
    INTEGERS: {
        **BITS,
        "gcd": "torch.gcd({A}, {B})",
        "select": "torch.where({A}, {b}, {c})",
    },
    FLOATS: {
        **calls("torch.", "rcp=reciprocal sqrt rsqrt"),
        **calls("torch.", "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"),
        **calls("torch.", "asin acos atan asinh acosh atanh erf erfc erfinv lgamma"),
        **calls("torch.", "nextafter hypot atan2 ldexp", TENSORS),
        **calls("torch.special.", "normcdf=ndtr normcdfinv=ndtri"),
        "div": "{a} / {b}",
        "copysign": "torch.copysign({A}, {b})",
        "frexp_fraction": "torch.frexp({a})[0]",
    },
}


class Torch(OnTensors, StatementAdapter):
    name = "torch"
    dialect = expectations = "torch" if OnTensors.gpu else "torch-cpu"
    version = torch.__version__
    imports = "import torch"
    types = TORCH_TYPES
    boxed = f"torch.as_tensor({{value}}, dtype={{T}}, device='{DEVICE}')"
    index = f"(torch.arange(n, device='{DEVICE}') * {{step}} + {{start}}).to({{T}})"
    spellings = TABLE
    flip = "{value}.flip({axis})"  # which copies, since a tensor's strides cannot be negative
    broadcast = "{value}.expand({shape})"
    stack = "torch.stack([{values}], -1)"
    byte_view = "{value}.view({T})"
    assign = "{out}.copy_({value})"
    into = calls("torch.", "xor=bitwise_xor sub", TWO + ", out={out}")
    keepdims = "keepdim=True"
    has_negative_strides = False
    scatters = {
        "scatter": "{a}.index_put_(({b},), {c})",
        "atomic_add": "{a}.index_add_(0, {b}, {c})",
        "atomic_min": "{a}.scatter_reduce_(0, {b}.long(), {c}, 'amin')",
        "atomic_max": "{a}.scatter_reduce_(0, {b}.long(), {c}, 'amax')",
    }

    def spell(self, program: Program, step: Step, operands: list[str]) -> str:
        refuse_other_overflow(program, step, SATURATING)
        if step.operation in ("gather", "scatter") and program.type_of(step.operands[1]) not in (
            "i32",
            "i64",
        ):
            raise Unsupported("PyTorch takes only i32 and i64 for indices")
        # Numbers reach another clamp than tensors do, and one call cannot take both.
        literals = [n < len(program.inputs) and program.inputs[n].form == "literal" for n in step.operands]
        if step.operation == "clip" and any(literals[1:]) and not program.is_constant(step.operands[0]):
            return "{}.clamp(min={}).clamp(max={})".format(*operands)
        return super().spell(program, step, operands)

    def scalar(self, given: Input) -> Any:
        """A tensor of no dimensions on the CPU is PyTorch's typed scalar: kernels get it as an argument."""
        return tensor_of(given.as_array(), given.type)

    def strided(self, buffer: Any, first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        return buffer.as_strided(shape, strides, buffer.storage_offset() + first)

    def lacks(self, error: Exception) -> bool:
        # Newer releases raise its subclass NotImplementedError.
        return isinstance(error, RuntimeError) and "not implemented for" in str(error)


if __name__ == "__main__":
    serve(Torch())
