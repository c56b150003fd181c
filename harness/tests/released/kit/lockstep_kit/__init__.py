"""Makes a Lockstep adapter from a table of spellings. docs/adapters.md has a tutorial."""

from lockstep_binding import Unsupported
from lockstep_kit.adapter import Adapter, Table, calls
from lockstep_kit.alone import Alone
from lockstep_kit.kernel_adapter import KernelAdapter
from lockstep_kit.program import (
    FLOATS,
    FP8,
    HALVES,
    INTEGERS,
    NUMBERS,
    SIGNED,
    TYPES,
    UNSIGNED,
    WIDE,
    Array,
    Input,
    Output,
    Program,
    Step,
)
from lockstep_kit.serve import WANTS_GPU, serve

__all__ = [
    "FLOATS",
    "FP8",
    "HALVES",
    "INTEGERS",
    "NUMBERS",
    "SIGNED",
    "TYPES",
    "UNSIGNED",
    "WANTS_GPU",
    "WIDE",
    "Adapter",
    "Alone",
    "Array",
    "Input",
    "KernelAdapter",
    "Output",
    "Program",
    "Step",
    "Table",
    "Unsupported",
    "calls",
    "serve",
]
