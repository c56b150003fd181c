"""The same programs under torch.compile, with proof that a compiled kernel ran."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any

# Each process would otherwise start a pool of compilers as large as the machine. The code is the same.
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

from lockstep_kit import Program, Step, Unsupported, serve

import torch

from for_torch import Torch
from tensors import DEVICE, refuse_far_from_fp8, skip_types_that_triton_lacks, triton_capability

# isort: split
from torch._inductor.graph import GraphLowering  # only once the release is known to be supported

MOST_COMPILES = 64  # of one program, for as many counts


def refuse_all_but_kernels(code: str) -> None:
    """`code` is what Inductor made, now or in an earlier run."""
    calls = code.partition("def call(")[2]
    if eager := re.search(r"^ *(\w+ = )?(torch\.ops\.)?(aten|prims)\.(\w+)", calls, re.MULTILINE):
        raise Unsupported(f"torch.compile leaves {eager[4]} to an eager kernel")
    kernel = r"^ *triton_\w+\.run\(" if Torch.gpu else r"^ *cpp_fused\w*\("
    if not re.search(kernel, calls, re.MULTILINE):
        raise Unsupported("torch.compile makes no kernel for this")


class TorchCompile(Torch):
    name = "torch-compile"
    dialect = expectations = "torch-compile" if Torch.gpu else "torch-compile-cpu"
    programs = 3
    compiles_each_count = True
    byte_view = ""  # Inductor leaves that to an eager kernel,
    into = {}  # and the tracer refuses an `out` that is not contiguous.

    def spell(self, program: Program, step: Step, operands: list[str]) -> str:
        """PyTorch documents casts of fp8 as supported only case by case, and here Triton decides."""
        if self.gpu:
            refuse_far_from_fp8(program, step)
        return super().spell(program, step, operands)

    def source(self, program: Program) -> list[str]:
        head, *body = super().source(program)
        if self.gpu:
            skip_types_that_triton_lacks(program, triton_capability())
        # Only the tracer gets past this, so no result can come from eager mode, whatever made it fall back.
        guard = "    if not torch.compiler.is_compiling(): raise RuntimeError('it ran in eager mode')"
        return [head, guard, *body]

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        # Static shapes are what the first call gets by default, so a verdict does not depend on earlier ones.
        compiled: Callable[..., Any] = torch.compile(function, fullgraph=True, dynamic=False)
        return compiled

    def checked(self, compiled: Callable[..., Any]) -> Callable[..., Any]:
        # One function serves many types and shapes, and Inductor makes other code for each.
        made: defaultdict[tuple[Any, ...], list[str]] = defaultdict(list)

        def run(count: int, *tensors: Any) -> Any:
            codes = made[tuple((one.dtype, one.shape) for one in tensors)]
            GraphLowering.save_output_code = codes.append if count else None
            results = compiled(count, *tensors)
            for code in (codes or [""]) if count else []:  # No elements need no kernel.
                refuse_all_but_kernels(code)
            return results

        return run

    @cached_property
    def inversion(self) -> Callable[..., Any]:
        invert = self.define("def invert(n, to, source):\n    to.copy_(~source)").invert
        return self.checked(self.compile(invert))

    def queue_inversion(self, to: Any, source: Any) -> None:
        self.inversion(to.numel(), to, source)

    def compile_call(self, callee: str) -> None:
        trial = self.define(f"def trial(n, a):\n    return torch.{callee}(a)").trial
        self.checked(self.compile(trial))(8, torch.zeros(8, dtype=torch.int32, device=DEVICE))


torch._dynamo.config.recompile_limit = MOST_COMPILES
# The default times two sizes of block and keeps the faster, so a fault in one of them would come and go.
torch._inductor.config.triton.autotune_pointwise = False
serve(TorchCompile())
