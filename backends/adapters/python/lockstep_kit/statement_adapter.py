"""Adds the feature `statements`: values that have shapes of their own, share memory and are written to."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from lockstep_binding import Unsupported
from lockstep_kit.adapter import Adapter
from lockstep_kit.alone import Alone
from lockstep_kit.program import Output, Program, Step
from lockstep_kit.shapes import Shape, bases_of, shapes_of

import numpy as np

# Where one of these has nothing to do, a library may return the operand itself.
_MAY_RETURN_THE_OPERAND = ("cast", "cast_sat", "rint", "floor", "ceil", "trunc")
_ONLY_ALONE = ("fetch", "warp", "sample", "surface_write")


class StatementAdapter(Adapter):
    """docs/adapters.md describes each attribute and method."""

    keepdims: str = "keepdims=True"
    scatters: Mapping[str, str] = {}
    has_negative_strides: bool = True

    def strided(self, buffer: Any, first: int, shape: Shape, strides: Shape) -> Any:
        """That view of an uploaded array. `first` and `strides` count elements."""
        raise NotImplementedError

    def features(self) -> list[str]:
        return [*super().features(), "statements"]

    def spelling_of(self, program: Program, step: Step) -> str:
        spelling = super().spelling_of(program, step)
        if not program.has_statements:
            return spelling
        if step.kind == "reduce" and step.axis is None:
            return spelling.replace(", {axis}", "")
        if step.kind == "reduce" and step.keepdims:
            return spelling.replace("{axis}", f"{{axis}}, {self.keepdims}")
        slices = ", ".join(":".join("" if n is None else str(n) for n in ends) for ends in step.slices)
        spelling = spelling.replace("{slices}", re.sub(r":(,|$)", r"\1", slices) or "...")
        return self.scatters.get(step.operation, spelling)

    def source(self, program: Program) -> list[str]:
        return _Function(self, program).lines() if program.has_statements else super().source(program)

    def spell_input(self, program: Program, number: int) -> str:
        """Views are made outside the function, so that a compiler gets their strides and their aliasing."""
        given = program.inputs[number]
        if given.form != "array":
            return f"v{number}"
        place = given.place
        strides = tuple(s if n > 1 else abs(s) for n, s in zip(place.shape, place.strides, strict=True))
        if min(strides) < 0 and not self.has_negative_strides:
            raise Unsupported(f"{self.name} has no negative strides")
        return f"adapter.strided(v{program.buffer_of(number)}, {place.first}, {place.shape}, {strides})"

    def spell_call(
        self, alone: Alone, program: Program, arguments: list[str], blank: Callable[[Output], str]
    ) -> list[str]:
        if not program.has_statements:
            return super().spell_call(alone, program, arguments, blank)
        inputs = [self.spell_input(program, n) for n, given in enumerate(program.inputs) if given.is_passed]
        # The run's own count may be 0 though there is work to do.
        count = max(map(math.prod, shapes_of(program)))
        return [f"results = program({', '.join([str(count), *inputs])})"]


def _slices_only_assigned_to(program: Program) -> dict[int, Step]:
    """Users write x[1:] = y, which slices x after y is made. A compiler makes other code for a named view."""
    targets = {step.operands[0] for step in program.steps if step.kind == "assign"}
    read = {n for step in program.steps for n in step.operands[step.kind == "assign" :]}
    read |= {output.sources[0] for output in program.outputs}
    steps = enumerate(program.steps, len(program.inputs))
    return {value: step for value, step in steps if step.slices and value in targets - read}


class _Function:
    """The source of one program."""

    def __init__(self, adapter: StatementAdapter, program: Program) -> None:
        self.adapter, self.program = adapter, program
        self.shapes, self.bases = shapes_of(program), bases_of(program)
        self.written = {self.bases[step.operands[0]] for step in program.steps if step.writes}
        self.targets = _slices_only_assigned_to(program)
        self.names = [
            adapter.spell_literal(given) if given.form == "literal" else f"v{n}"
            for n, given in enumerate(program.inputs)
        ]

    def lines(self) -> list[str]:
        program = self.program
        passed = [f"v{n}" for n, given in enumerate(program.inputs) if given.is_passed]
        body = [line for n in range(len(program.inputs)) for line in self.input(n)]
        statements = enumerate(map(self.statement, program.steps), len(program.inputs))
        body += [line for value, line in statements if value not in self.targets]
        body.append(f"return [{', '.join(map(self.output, program.outputs))}]")
        return [f"def program({', '.join(['n', *passed])}):", *(f"    {line}" for line in body)]

    def input(self, number: int) -> list[str]:
        given = self.program.inputs[number]
        if given.form == "index":
            index = re.sub(r"\bn\b", str(math.prod(given.place.shape)), self.adapter.spell_index(given))
            return [f"v{number} = {index}.reshape({given.place.shape})"]
        if not given.is_passed or not self.adapter.compiles_each_count:
            return []
        # Each layout gets a function of its own, so that a verdict does not depend on earlier compiles.
        view = self.adapter.spell_input(self.program, number)
        return [f"# {given.type}" + (f" {view} of {given.place.length}" if given.form == "array" else "")]

    def output(self, output: Output) -> str:
        self.require_array(output.sources[0])
        return self.broadcast(self.names[output.sources[0]], output.sources[0], output.place.shape)

    def require_array(self, value: int) -> None:
        if self.program.is_constant(value):
            raise Unsupported(
                f"with no array among its operands, {self.adapter.name} would not run this itself"
            )

    def broadcast(self, text: str, value: int, shape: Shape) -> str:
        if self.program.is_constant(value):
            text = self.adapter.boxed.format(value=text, T=self.adapter.types[self.program.type_of(value)])
        return text if self.shapes[value] == shape else self.adapter.broadcast.format(value=text, shape=shape)

    def copy(self, text: str, value: int) -> str:
        step = Step("copy", self.program.type_of(value), (value,))
        return self.adapter.spelling_of(self.program, step).format(a=text)

    def spell(self, step: Step, *operands: str) -> str:
        return self.adapter.spell(
            self.program, step, list(operands or (self.names[n] for n in step.operands))
        )

    def statement(self, step: Step) -> str:
        spellers = {
            "map": self.map,
            "reduce": self.reduce,
            "scan": self.scan,
            "gather": self.gather,
            "view": self.view,
            "scatter": self.scatter,
            "assign": self.assign,
        }
        if step.kind in _ONLY_ALONE:
            raise Unsupported(f"the kit has no {step.kind} among statements")
        value = len(self.names)
        self.require_array(value if step.kind == "map" else step.operands[0])
        text = spellers[step.kind](step, value) if step.kind in spellers else self.spell(step)
        # A scatter's result takes its operand's name, which also suits a library that makes a new array.
        self.names.append(self.names[step.operands[0]] if step.writes else f"v{value}")
        return text if step.kind == "assign" else f"{self.names[value]} = {text}"

    def map(self, step: Step, value: int) -> str:
        may_alias = step.operation in _MAY_RETURN_THE_OPERAND and step.type == self.program.operand_type(step)
        is_written = bool(self.written & {value, self.bases[step.operands[0]]})
        return self.copy(self.spell(step), value) if may_alias and is_written else self.spell(step)

    def reduce(self, step: Step, value: int) -> str:
        is_reshaped = step.keepdims and step.axis is None
        return f"{self.spell(step)}.reshape({self.shapes[value]})" if is_reshaped else self.spell(step)

    def flat(self, text: str, shape: Shape) -> str:
        return text if len(shape) == 1 else f"{text}.reshape(-1)"

    def scan(self, step: Step, value: int) -> str:
        shape = self.shapes[value]
        if step.axis is not None or len(shape) == 1:
            return self.spell(step)
        return f"{self.spell(step, self.flat(self.names[step.operands[0]], shape))}.reshape({shape})"

    def gather(self, step: Step, value: int) -> str:
        array, places = step.operands
        self.require_array(places)
        table = self.flat(self.names[array], self.shapes[array])
        if self.shapes[value]:
            return self.spell(step, table, self.names[places])
        # An index of no dimensions would be taken for a number, and give a view.
        return f"{self.spell(step, table, self.flat(self.names[places], ()))}.reshape(())"

    def view(self, step: Step, value: int) -> str:
        backward = [axis for axis, (_, _, by) in enumerate(step.slices) if (by or 1) < 0]
        if not backward or self.adapter.has_negative_strides:
            return self.spell(step)
        if self.bases[value] in self.written:
            raise Unsupported(f"{self.adapter.name} has no negative strides")
        # While nothing writes to it, a reversed copy is as good as a view.
        slices = list(step.slices)
        for axis in backward:
            places = range(self.shapes[step.operands[0]][axis])[slice(*slices[axis])][::-1]
            slices[axis] = (places[0], places[-1] + 1, places.step) if places else (0, 0, None)
        text = self.spell(replace(step, slices=tuple(slices)))
        for axis in backward:
            text = self.adapter.flip.format(value=text, axis=axis)
        return text

    def read_first(self, operand: int, target: int) -> str:
        """A copy if it may overlap the target. No library promises to read it in full before it writes."""
        name = self.names[operand]
        return self.copy(name, operand) if self.bases[operand] == self.bases[target] else name

    def scatter(self, step: Step, value: int) -> str:
        target, *others = step.operands
        self.require_array(others[0])
        base, program = self.bases[target], self.program
        is_viewed = any(one.kind == "view" and self.bases[one.operands[0]] == base for one in program.steps)
        if not self.adapter.assign and (base < len(program.inputs) or is_viewed):
            raise Unsupported(f"{self.adapter.name} cannot change an input, or an array that has views")
        shape = np.broadcast_shapes(*(self.shapes[n] for n in others))
        operands = (self.flat(self.broadcast(self.read_first(n, target), n, shape), shape) for n in others)
        return self.spell(step, self.names[target], *operands)

    def assign(self, step: Step, value: int) -> str:
        target, source = step.operands
        if not self.shapes[target]:
            raise Unsupported("a result of no dimensions may be a scalar, which cannot be assigned to")
        if target in self.targets:
            view = self.targets[target]
            step, target = replace(step, slices=view.slices), view.operands[0]
        return self.spell(step, self.names[target], self.read_first(source, target))
