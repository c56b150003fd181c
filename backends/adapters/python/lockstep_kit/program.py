"""Types, and the programs that a `run` message holds."""

import math
from dataclasses import dataclass
from functools import cached_property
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


@dataclass(frozen=True)
class Place:
    """An array in the memory file."""

    offset: int = 0
    length: int = 0  # in elements
    lanes: int = 1
    first: int = 0
    strides: tuple[int, ...] = ()  # none, if it holds just the run's elements in order
    shape: tuple[int, ...] = ()  # only among statements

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
    is_written: bool = False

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
    kind: str = "map"
    keepdims: bool = False
    slices: tuple[tuple[int | None, int | None, int | None], ...] = ()  # each start, stop and step
    shape: tuple[int, ...] | None = None  # among statements, unless it is element-wise
    options: tuple[tuple[str, str], ...] = ()  # any others, as Python writes them

    @property
    def is_fold(self) -> bool:
        return self.kind in ("reduce", "scan")

    @property
    def writes(self) -> bool:
        """Whether it changes its first operand."""
        return self.kind in ("scatter", "fetch", "surface_write", "assign")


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
    shape: tuple[int, ...] = ()  # none, for a flat row of elements that are each computed by themselves
    is_huge: bool = False
    has_statements: bool = False

    @property
    def last_step(self) -> Step:
        return self.steps[-1] if self.steps else Step("", "", ())

    @property
    def types(self) -> set[str]:
        return {one.type for one in self.inputs} | {one.type for one in self.steps}

    @cached_property
    def uploaded(self) -> list[int]:
        """The inputs that are put in the library's memory. The first view of a buffer stands for all."""
        passed = (n for n, given in enumerate(self.inputs) if given.is_passed and not given.in_place)
        return [n for n in passed if self.buffer_of(n) == n]

    def buffer_of(self, number: int) -> int:
        """The first input that is a view of the same buffer as that one."""
        given = self.inputs[number]
        if not self.has_statements or given.form != "array" or given.place.length == 0:
            return number
        return next(
            n
            for n, one in enumerate(self.inputs)
            if one.form == "array" and one.place.length != 0 and one.place.offset == given.place.offset
        )

    def is_written(self, buffer: int) -> bool:
        return any(given.is_written and self.buffer_of(n) == buffer for n, given in enumerate(self.inputs))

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
        tuple(given.get("shape", ())),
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
        given.get("written", False),
    )


_KEYS_OF_A_STEP = {"operation", "type", "operands", "axis", "lane", "kind", "keepdims", "shape"}


def read_step(given: dict[str, Any], earlier: list[Input | Step]) -> Step:
    return Step(
        given["operation"],
        given.get("type") or earlier[given["operands"][0]].type,
        tuple(given["operands"]),
        given.get("axis"),
        given.get("lane", 0),
        given.get("kind", "map"),
        bool(given.get("keepdims")),
        tuple(zip(given["start"], given["stop"], given["step"], strict=True)) if "start" in given else (),
        tuple(given["shape"]) if "shape" in given else None,
        tuple((key, str(value)) for key, value in given.items() if key not in _KEYS_OF_A_STEP),
    )


def read_output(given: dict[str, Any], count: int) -> Output:
    sources = given["from"] if isinstance(given["from"], list) else [given["from"]]
    return Output(given["type"], tuple(sources), read_place(given, count), given.get("poison", 0))


def read_program(message: dict[str, Any]) -> Program:
    count = message["count"]
    inputs = [read_input(given, count) for given in message["inputs"]]
    steps: list[Step] = []
    for given in message["steps"]:
        steps.append(read_step(given, [*inputs, *steps]))
    return Program(
        tuple(inputs),
        tuple(steps),
        tuple(read_output(given, count) for given in message["outputs"]),
        count,
        tuple(message.get("shape", ())),
        message.get("huge", False),
        message.get("statements", False),
    )
