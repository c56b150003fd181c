"""JAX, with each program under jax.jit."""

import os
from collections.abc import Callable
from typing import Any

from lockstep_binding.versions import require_supported
from lockstep_kit import (
    FLOATS,
    FP8,
    INTEGERS,
    NUMBERS,
    TYPES,
    WANTS_GPU,
    WIDE,
    Array,
    Input,
    calls,
    serve,
)

# Naming the platform forbids the fall-back to the CPU. By default each process would take most of the card.
os.environ["JAX_PLATFORMS"] = "cuda" if WANTS_GPU else "cpu"
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# With JAX's own frames left out, its errors would look like those of the adapter.
os.environ["JAX_TRACEBACK_FILTERING"] = "off"

import jax
import numpy as np

require_supported("JAX", jax.__version__)

from common import (
    ALONG,
    BOOL,
    COMPOSE,
    NUMPY_TABLE,
    ROUNDED_INTEGERS,
    SCIPY_SPECIAL,
    LikeNumPy,
    merged,
    type_names,
)

jax.config.update("jax_enable_x64", True)
DEVICE = jax.devices()[0]

TABLE = merged(
    NUMPY_TABLE,
    ROUNDED_INTEGERS,
    {
        TYPES: {"scatter": "{a}.at[{b}].set({c})"},
        BOOL + NUMBERS: calls("{a}.at[{b}].", "atomic_min=min atomic_max=max", "{c}"),
        NUMBERS: {
            **calls("lax.", "cummin cummax", ALONG),
            **calls("{a}.at[{b}].", "atomic_add=add atomic_sub=subtract", "{c}"),
        },
        ("u32", "u64"): {"cumcompose": "lax.associative_scan(compose, {a}, axis={axis})"},
        INTEGERS: {**calls("lax.", "popcount=population_count clz"), "div_trunc": "lax.div({A}, {B})"},
        FLOATS: calls("lax.", "rsqrt round_away=round") | calls("special.", "erf erfc erfinv"),
        WIDE: calls("special.", SCIPY_SPECIAL),
    },
)
# It has for these what it has for other floats, but for the functions that take a float's bits apart.
OF_FP8 = {
    operation: spelling
    for kinds, rows in TABLE.items()
    for operation, spelling in rows.items()
    if "f16" in kinds and operation not in ("signbit", "copysign", "frexp_fraction", "ldexp")
}


class Jax(LikeNumPy):
    name = "jax"
    dialect = expectations = "jax" if WANTS_GPU else "jax-cpu"
    version = jax.__version__
    gpu = DEVICE.platform == "gpu"
    programs = 5
    compiles_each_count = True
    imports = "import jax.numpy as xp\nfrom jax import lax\nfrom jax.scipy import special" + COMPOSE
    types = type_names("xp", bf16="bfloat16", f8e4m3="float8_e4m3fn", f8e5m2="float8_e5m2")
    boxed = "xp.asarray({value}, {T})"
    assign = ""  # Its arrays cannot be changed.
    spellings = merged(TABLE, {FP8: OF_FP8})

    def spell_literal(self, given: Input) -> str:
        """JAX is documented to take a Python integer for an int64."""
        text = super().spell_literal(given)
        return f"xp.uint64({text})" if given.type == "u64" and given.value >= 2**63 else text

    def upload(self, array: Array, kind: str) -> Any:
        return jax.device_put(array.view(self.dtypes[kind]).copy(), DEVICE)

    def scalar(self, given: Input) -> Any:
        return self.upload(given.as_array(), given.type)

    def strided(self, buffer: Any, first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        """Its arrays have no strides and never change, so the view's values are all that it could see."""
        places = first + np.tensordot(strides, np.indices(shape), 1)
        return jax.device_put(np.asarray(buffer)[places], DEVICE)

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if jax.config.jax_disable_jit:
            raise RuntimeError("jit is disabled")
        compiled: Callable[..., Any] = jax.jit(function, static_argnums=0)
        return compiled

    def download(self, result: Any) -> Array:
        if result.devices() != {DEVICE}:
            raise RuntimeError(f"the result was computed on {result.devices()}, not on {DEVICE}")
        return np.asarray(result)

    def lacks(self, error: Exception) -> bool:
        return isinstance(error, NotImplementedError) and "only supports" in str(error)

    def join(self, arrays: list[Any]) -> Any:
        return jax.numpy.concatenate(arrays)

    def free_memory(self) -> int | None:
        limit: int | None = (DEVICE.memory_stats() or {}).get("bytes_limit")
        return limit

    def allocate(self, size: int) -> Any:
        return jax.numpy.zeros(size, np.uint8).block_until_ready()

    def compile_call(self, callee: str) -> None:
        jax.jit(self.define(f"def trial(a):\n    return xp.{callee}(a)").trial).lower(np.int32(0)).compile()


serve(Jax())
