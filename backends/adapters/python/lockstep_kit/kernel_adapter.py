"""The same for a library in which one writes kernels."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lockstep_binding import Unsupported
from lockstep_kit.adapter import Adapter
from lockstep_kit.alone import BY_METHODS, Alone
from lockstep_kit.program import Input, Output, Place, Program, Step


class KernelAdapter(Adapter):
    """Its kernel takes the count, each passed input, each output, then the numbers of any views."""

    kernel: str  # with {parameters}, and a line that is {body} at its depth
    load: str  # element {place} of {array}, for the run's element i
    store: str  # {value} there

    _caller = "bind"  # since only `launch` calls the library

    def parameter(self, name: str, given: Input) -> str:
        """A scalar's place in the kernel's signature."""
        return name

    def launch(self, kernel: Any, count: int, arguments: list[Any]) -> None:
        raise NotImplementedError

    def fold(self, program: Program) -> Callable[..., Any]:
        """A function that reduces or scans, given the program and a kernel's arguments but the count."""
        raise Unsupported(f"{self.name} has no {program.last_step.operation}")

    def spell_fold(self, program: Program, arguments: list[str]) -> list[str]:
        """In place of `fold`: statements that reduce or scan with the `program` that `source` defines."""
        raise Unsupported(f"{self.name} writes no stand-alone {program.last_step.operation}")

    def features(self) -> list[str]:
        placed = (
            ["views", "output_views", "lanes"] if "{place}" in self.load and "{place}" in self.store else []
        )
        return placed + [feature for feature in super().features() if feature in ("huge", "reproduce")]

    def shaped(self, program: Program, value: str, shape: tuple[int, ...]) -> str:
        return value

    def spell_place(self, array: str, place: Place, lane: int = 0) -> str:
        along = {
            0: "i",
            1: f"{array}_first + i * {array}_by0",
            2: f"{array}_first + i // width * {array}_by0 + i % width * {array}_by1",
        }
        text = along[len(place.strides)]
        return text if place.lanes == 1 else f"({text}) * {place.lanes} + {lane}"

    def spell_lane(self, program: Program, step: Step) -> str:
        array = f"in{step.operands[0]}"
        return self.load.format(
            array=array, place=self.spell_place(array, program.inputs[step.operands[0]].place, step.lane)
        )

    def view_numbers(self, program: Program) -> dict[str, int]:
        """By parameter. An array is passed from its lowest element on, to be as misaligned as a slice."""
        places = {f"in{n}": given.place for n, given in enumerate(program.inputs)}
        places |= {f"out{n}": output.place for n, output in enumerate(program.outputs)}
        numbers: dict[str, int] = {}
        for array, place in places.items():
            if place.strides:
                numbers |= {
                    "width": program.shape[-1],
                    f"{array}_first": place.first - place.lowest(program.shape),
                }
                numbers |= {f"{array}_by{axis}": stride for axis, stride in enumerate(place.strides)}
        return numbers

    def parts(self, program: Program) -> tuple[list[str], list[str], list[str]]:
        """The parameters after the count, the statements, and each value's expression."""
        parameters, loads = [], []
        for n, given in enumerate(program.inputs):
            if given.form == "array" and given.place.lanes == 1:
                loads.append(
                    f"v{n} = "
                    + self.load.format(array=f"in{n}", place=self.spell_place(f"in{n}", given.place))
                )
            if given.form == "scalar":
                parameters.append(self.parameter(f"v{n}", given))
            elif given.is_passed:
                parameters.append(f"v{n}" if given.form == "table" else f"in{n}")
        last = program.last_step
        apart = last.is_fold or last.kind == "scatter"
        lines, names = self.body(replace(program, steps=program.steps[:-1]) if apart else program)
        parameters += [] if last.kind == "scatter" else [f"out{n}" for n in range(len(program.outputs))]
        return [*parameters, *self.view_numbers(program)], loads + lines, names

    def fill(self, kernel: str, parameters: list[str], body: list[str]) -> list[str]:
        lines = kernel.replace("{parameters}", ", ".join(["n", *parameters])).splitlines()
        return [line.replace("{body}", one) for line in lines for one in (body if "{body}" in line else [""])]

    def source(self, program: Program) -> list[str]:
        parameters, lines, names = self.parts(program)
        last = program.last_step
        if last.kind == "scatter":
            operands = dict(zip("abcd", (names[n] for n in last.operands), strict=False))
            return self.fill(
                self.kernel, parameters, [*lines, self.spelling_of(program, last).format(**operands)]
            )
        stores = [
            self.store.format(
                array=f"out{n}", value=names[source], place=self.spell_place(f"out{n}", output.place, lane)
            )
            for n, output in enumerate(program.outputs)
            for lane, source in enumerate(output.sources)
        ]
        return self.fill(self.kernel, parameters, lines + stores)

    def build(self, program: Program) -> Callable[..., Any]:
        is_spelled = self.overrides("spell_fold") and not self.overrides("fold")
        return self.fold(program) if program.last_step.is_fold and not is_spelled else super().build(program)

    def bind(
        self, program: Program, arguments: list[str], blank: Callable[[Output], str]
    ) -> tuple[list[str], list[str]]:
        """The kernel's arguments after the count, and the arrays that will hold its results."""

        def from_lowest(array: str, place: Place) -> str:
            return f"{array}[{place.lowest(program.shape) * place.lanes}:]" if place.strides else array

        # Outputs start as the poison, so an element that the kernel misses shows.
        last = program.last_step
        results = [] if last.kind == "scatter" else [blank(output) for output in program.outputs]
        given = iter(arguments)
        inputs = {
            n: from_lowest(results[0] if one.in_place else next(given), one.place)
            for n, one in enumerate(program.inputs)
            if one.is_passed
        }
        outputs = [
            from_lowest(array, output.place) for array, output in zip(results, program.outputs, strict=False)
        ]
        passed = [*inputs.values(), *outputs, *map(str, self.view_numbers(program).values())]
        return passed, [inputs[last.operands[0]]] if last.kind == "scatter" else results

    def spell_call(
        self, alone: Alone, program: Program, arguments: list[str], blank: Callable[[Output], str]
    ) -> list[str]:
        passed, results = self.bind(program, arguments, blank)
        if not program.last_step.is_fold:
            launch = alone.launch.format(count=program.count, arguments=", ".join(passed))
            lines = [launch] if program.count != 0 else []
        elif alone is BY_METHODS and self.overrides("fold"):
            lines = [f"program(asked, [{', '.join(passed)}])"]
        else:
            lines = self.spell_fold(program, passed)
        return [*lines, f"results = [{', '.join(results)}]"]
