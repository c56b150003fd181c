"""CuPy's arrays, and its texture objects."""

from collections.abc import Callable
from typing import Any

from lockstep_binding.channel import refuse
from lockstep_kit import (
    WANTS_GPU,
    WIDE,
    Alone,
    Array,
    Input,
    Output,
    Program,
    Step,
    Unsupported,
    calls,
    serve,
)

import cupy

from bindings import cupy_releases

# isort: split
import cupy_textures  # only once the release is known to be supported
from common import IN_PLACE, NUMPY_TABLE, ROUNDED_INTEGERS, SCIPY_SPECIAL, LikeNumPy, merged, type_names
from cupy_textures import Texels

if not WANTS_GPU:
    refuse("CuPy has no CPU mode, and needs a GPU")

# CuPy's upgrade guide warns that its kernels for bf16 may not compile with CUDA 12.1.
HAS_BF16 = cupy_releases.HAS_BF16 and cupy.cuda.nvrtc.getVersion() >= (12, 2)


class CuPy(LikeNumPy):
    name = dialect = expectations = "cupy"
    version = cupy.__version__
    gpu = True
    compiles_each_fold = True  # with CUB, for each size of block, which takes seconds
    imports = "import cupy as xp\nfrom cupyx.scipy import special" + (
        "\nimport ml_dtypes" if HAS_BF16 else ""
    )
    types = type_names("xp") | ({"bf16": "ml_dtypes.bfloat16"} if HAS_BF16 else {})
    slices_are_views = True
    boxed = "xp.asarray({value}, {T})"
    spellings = merged(
        NUMPY_TABLE,
        IN_PLACE,
        ROUNDED_INTEGERS if cupy_releases.IS_14_OR_NEWER else {},
        cupy_textures.TABLE,
        {WIDE: calls("special.", SCIPY_SPECIAL + " erfcinv exp10")},
    )

    def spell_literal(self, given: Input) -> str:
        """As in NumPy, a Python float would promote a bf16."""
        text = super().spell_literal(given)
        return f"ml_dtypes.bfloat16({text})" if given.type == "bf16" else text

    def spell(self, program: Program, step: Step, operands: list[str]) -> str:
        if step.operation in ("clip", "select") and step.type == "bf16":
            raise Unsupported(f"CuPy has no {step.operation} for bf16, and would promote it")
        return super().spell(program, step, operands)

    def upload(self, array: Array, kind: str) -> Any:
        return cupy.asarray(array.view(self.dtypes[kind]))

    def scalar(self, given: Input) -> Any:
        return given.as_array().view(self.dtypes[given.type])[()]

    def download(self, result: Any) -> Array:
        values: Array = result.get()  # which only an array on the card has
        return values

    def strided(self, buffer: Any, first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        """Forwards from its lowest element, and then reversed by slices as a user would."""
        lowest = first + sum(min(by, 0) * (extent - 1) for extent, by in zip(shape, strides, strict=True))
        in_bytes = tuple(buffer.itemsize * abs(by) for by in strides)
        forwards = cupy.lib.stride_tricks.as_strided(buffer[lowest:], shape, in_bytes)
        return forwards[tuple(slice(None, None, -1 if by < 0 else 1) for by in strides)]

    def features(self) -> list[str]:
        return [*super().features(), "textures"]

    def source(self, program: Program) -> list[str]:
        return cupy_textures.source(program) if cupy_textures.is_for(program) else super().source(program)

    def spell_argument(self, alone: Alone, given: Input, array: str) -> str:
        if described := given.texture or given.surface:
            return f"adapter.texels({array}, {given.place.lanes}, {described})"
        return super().spell_argument(alone, given, array)

    def spell_call(
        self, alone: Alone, program: Program, arguments: list[str], blank: Callable[[Output], str]
    ) -> list[str]:
        if not cupy_textures.is_for(program):
            return super().spell_call(alone, program, arguments, blank)
        texels, *arrays = [*arguments, blank(program.outputs[0])]
        asked = f"{program.last_step.operation!r}, program, {program.count}"
        return [f"results = [{texels}.run({asked}, [{', '.join(arrays)}])]"]

    def texels(self, values: Array, lanes: int, described: dict[str, Any]) -> Any:
        return Texels(values, lanes, described)

    def join(self, arrays: list[Any]) -> Any:
        return cupy.concatenate(arrays)

    def lacks(self, error: Exception) -> bool:
        return isinstance(error, NotImplementedError) or (
            isinstance(error, TypeError) and "only supports" in str(error)
        )

    def free_memory(self) -> int:
        return int(cupy.cuda.runtime.memGetInfo()[0])

    def allocate(self, size: int) -> Any:
        return cupy.empty(size, cupy.uint8)

    def empty_pool(self) -> None:
        cupy.get_default_memory_pool().free_all_blocks()

    def invert(self, to: Any, source: Any, stream: int) -> None:
        with cupy_releases.external_stream(stream):
            cupy.invert(source, out=to)

    def compile_call(self, callee: str) -> None:
        cupy.RawKernel(
            f'extern "C" __global__ void trial(int* a) {{ *a = {callee}(*a); }}', "trial"
        ).compile()


serve(CuPy())
