"""PyTorch's tensors, which Triton's users hold their data in too."""

import os
from collections.abc import Collection
from typing import Any

from lockstep_binding.versions import require_supported
from lockstep_kit import FP8, WANTS_GPU, Adapter, Array, Program, Skipped, Step, Unsupported

import torch

from common import type_names

require_supported("PyTorch", torch.__version__)

DEVICE = "cuda" if WANTS_GPU else "cpu"
TORCH_TYPES = type_names("torch", bool="bool", bf16="bfloat16", f8e4m3="float8_e4m3fn", f8e5m2="float8_e5m2")
BESIDE_FP8 = ("f16", "bf16", "f32")
DTYPES = {kind: getattr(torch, name.removeprefix("torch.")) for kind, name in TORCH_TYPES.items()}

# Triton supports cards from 8.0, and its compiler refuses f8e4m3 before 8.9.
# Its other types work on older ones.
_LEAST_CAPABILITY = {"bf16": 80, "f8e5m2": 80, "f8e4m3": 89}


def refuse_far_from_fp8(program: Program, step: Step) -> None:
    kinds = {program.operand_type(step), step.type}
    if len(kinds) == 2 and kinds & set(FP8) and not kinds & set(BESIDE_FP8):
        raise Unsupported("Triton converts fp8 only to and from f16, bf16 and f32")


def refuse_other_overflow(program: Program, step: Step, saturating: Collection[str]) -> None:
    """A library has one cast to each type. It is `cast_sat` for the `saturating` ones, and else `cast`."""
    source = program.operand_type(step)
    if step.operation == "cast_sat" and step.type not in saturating:
        raise Unsupported(f"its cast to {step.type} does not saturate")
    if step.operation == "cast" and step.type in saturating and source not in ("bool", step.type):
        raise Unsupported(f"its cast to {step.type} saturates, and is tested as cast_sat")


def triton_capability() -> int:
    """That of the cards for which Triton compiles, such as 89."""
    import triton

    chosen = os.environ.get("TRITON_OVERRIDE_ARCH", "").removeprefix("sm")
    return int(chosen or triton.runtime.driver.active.get_current_target().arch)


def skip_types_that_triton_lacks(program: Program, capability: int) -> None:
    for kind in sorted(program.types & _LEAST_CAPABILITY.keys()):
        if capability < _LEAST_CAPABILITY[kind]:
            raise Skipped(f"{kind} in Triton needs compute_{_LEAST_CAPABILITY[kind]} or newer")


def tensor_of(array: Array, kind: str) -> Any:
    return torch.from_numpy(array.copy()).view(DTYPES[kind])


class OnTensors(Adapter):
    gpu = WANTS_GPU
    array_types = TORCH_TYPES

    def upload(self, array: Array, kind: str) -> Any:
        return tensor_of(array, kind).to(DEVICE)

    def download(self, result: Any) -> Array:
        if result.device.type != DEVICE:
            raise RuntimeError(f"the result was computed on {result.device}, not on {DEVICE}")
        values: Array = result.cpu().view(getattr(torch, f"int{8 * result.element_size()}")).numpy()
        return values

    def join(self, arrays: list[Any]) -> Any:
        return torch.cat(arrays)

    def free_memory(self) -> int:
        return int(torch.cuda.mem_get_info()[0])

    def allocate(self, size: int) -> Any:
        return torch.empty(size, dtype=torch.uint8, device=DEVICE)

    def empty_pool(self) -> None:
        torch.cuda.empty_cache()

    def invert(self, to: Any, source: Any, stream: int) -> None:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream) if stream else torch.cuda.default_stream()):
            self.queue_inversion(to, source)

    def queue_inversion(self, to: Any, source: Any) -> None:
        """On the current stream."""
        torch.bitwise_not(source, out=to)
