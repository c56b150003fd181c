"""Types, and the programs that a `run` message holds."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SIGNED = ("i8", "i16", "i32", "i64")
UNSIGNED = ("u8", "u16", "u32", "u64")
INTEGERS = SIGNED + UNSIGNED
HALVES = ("f16", "bf16")
WIDE = ("f32", "f64")
FLOATS = HALVES + WIDE
FP8 = ("f8e4m3", "f8e5m2")
NUMBERS = INTEGERS + FLOATS
TYPES = ("bool", *NUMBERS, *FP8)

# A type that NumPy lacks is held as its bits.
HOST_TYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(f"{name[0]}{int(name[1:]) // 8}") for name in (*INTEGERS, "f16", *WIDE)
} | {"bool": np.dtype("?"), "bf16": np.dtype("u2"), "f8e4m3": np.dtype("u1"), "f8e5m2": np.dtype("u1")}


REDUCTIONS = ("sum", "prod", "amin", "amax", "argmin", "argmax", "any", "all", "compose")


@dataclass(frozen=True)
class Place:
    """An array in the memory file."""

    offset: int = 0
    length: int = 0  # in elements
    lanes: int = 1
    first: int = 0
    strides: tuple[int, ...] = ()  # none, if it holds just the run's elements in order

    def lowest(self, shape: tuple[int, ...]) -> int:
        """The lowest place that its view reaches."""
        return self.first + sum(
            min(stride, 0) * (extent - 1) for extent, stride in zip(shape, self.strides, strict=False)
        )


@dataclass(frozen=True)
class Input:
    form: str
    type: str
    place: Place = Place()
    value: bool | int | float = 0
    bits: int = 0
    start: int = 0  # signed, like the step, since the sum wraps anyway
    step: int = 0
    in_place: bool = False
    texture: dict[str, Any] | None = None
    surface: dict[str, Any] | None = None

    @property
    def is_passed(self) -> bool:
        return self.form in ("array", "table", "scalar")

    @property
    def text(self) -> str:
        """A scalar's or a literal's value, as Python writes it."""
        if math.isfinite(self.value):
            return repr(self.value)
        return f"{'-' if math.copysign(1, self.value) < 0 else ''}float('{abs(self.value)}')"

    def as_array(self) -> Array:
        """A scalar's or a literal's value, in an array of no dimensions."""
        dtype = HOST_TYPES[self.type]
        return np.array(self.bits, f"u{dtype.itemsize}").view(dtype)


@dataclass(frozen=True)
class Step:
    operation: str
    type: str
    operands: tuple[int, ...]
    axis: int | None = None
    lane: int = 0

    @property
    def is_fold(self) -> bool:
        return self.operation in REDUCTIONS or "cum" in self.operation

    @property
    def updates_table(self) -> bool:
        return self.operation == "scatter" or self.operation.startswith("atomic_")


@dataclass(frozen=True)
class Output:
    type: str
    sources: tuple[int, ...]  # one, or one for each lane
    place: Place
    poison: int = 0


@dataclass(frozen=True)
class Program:
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]
    outputs: tuple[Output, ...]
    count: int
    shape: tuple[int, ...] = ()  # none, for a flat row of elements with no root
    is_huge: bool = False

    @property
    def last_step(self) -> Step:
        return self.steps[-1] if self.steps else Step("", "", ())

    def type_of(self, value: int) -> str:
        values: tuple[Input | Step, ...] = self.inputs + self.steps
        return values[value].type

    def operand_type(self, step: Step) -> str:
        """The T of the step's signature."""
        return self.type_of(step.operands[1 if step.operation == "select" else 0])

    def is_constant(self, value: int) -> bool:
        """Whether it is the same for every element."""
        if value < len(self.inputs):
            return self.inputs[value].form in ("scalar", "literal")
        return all(map(self.is_constant, self.steps[value - len(self.inputs)].operands))


def read_place(given: dict[str, Any], count: int) -> Place:
    return Place(
        given.get("offset", 0),
        given.get("length", count),
        given.get("lanes", 1),
        given.get("first", 0),
        tuple(given.get("strides", ())),
    )


def read_input(given: dict[str, Any], count: int) -> Input:
    kind, text, bits = given["type"], given.get("value", "0"), int(given.get("bits", "0"), 16)
    half = 1 << (8 * HOST_TYPES[kind].itemsize - 1)
    # Only the bits have a NaN's sign.
    value = math.copysign(float(text), -1 if bits & half else 1) if kind in FLOATS + FP8 else int(text)
    start = (int(given.get("start", "0")) + half) % (2 * half) - half
    return Input(
        given["form"],
        kind,
        read_place(given, count),
        bool(value) if kind == "bool" else value,
        bits,
        start,
        int(given.get("step", "0")),
        given.get("in_place", False),
        given.get("texture"),
        given.get("surface"),
    )


def read_step(given: dict[str, Any]) -> Step:
    return Step(
        given["operation"], given["type"], tuple(given["operands"]), given.get("axis"), given.get("lane", 0)
    )


def read_output(given: dict[str, Any], count: int) -> Output:
    sources = given["from"] if isinstance(given["from"], list) else [given["from"]]
    return Output(given["type"], tuple(sources), read_place(given, count), given.get("poison", 0))


def read_program(message: dict[str, Any]) -> Program:
    count = message["count"]
    return Program(
        tuple(read_input(given, count) for given in message["inputs"]),
        tuple(map(read_step, message["steps"])),
        tuple(read_output(given, count) for given in message["outputs"]),
        count,
        tuple(message.get("shape", ())),
        message.get("huge", False),
    )
