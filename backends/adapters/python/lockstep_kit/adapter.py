"""Turns a program into Python source for one library. A run and a stand-alone program both execute that."""

import hashlib
import linecache
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from lockstep_binding import Unsupported
from lockstep_binding.glue import GENERATED
from lockstep_kit.alone import BY_METHODS, Alone
from lockstep_kit.program import HOST_TYPES, Array, Input, Output, Program, Step
from lockstep_kit.views import NUMPYS_TRANSPOSE, spell_view

import numpy as np

# For each group of types, each operation's spelling. A later group overrides an earlier one.
Table = Mapping[tuple[str, ...], Mapping[str, str]]

_RUN_FILE = str(Path(__file__).resolve().with_name("<run>"))


def calls(prefix: str, names: str, operands: str = "{a}") -> dict[str, str]:
    """Spellings that are plain calls. `atan2=arctan2` is for a function that the library names otherwise."""
    pairs = (word.partition("=") for word in names.split())
    return {name: f"{prefix}{other or name}({operands})" for name, _, other in pairs}


@lru_cache(maxsize=1024)
def _compiled(text: str, caller: str) -> CodeType:
    """An error in it is blamed as one in a function of the kit that is named `caller`."""
    return compile(text, _RUN_FILE, "exec").replace(co_name=caller)


class Adapter:
    """For a library of arrays. docs/adapters.md describes each attribute and method."""

    name: str
    version: str
    dialect: str
    expectations: str | None = None
    gpu: bool = False
    versions: Mapping[str, str] = {}
    programs: int | None = None
    compiles_each_count: bool = False
    compiles_each_fold: bool = False

    imports: str
    types: Mapping[str, str]
    spellings: Table
    literal: str = "{value}"
    boxed: str = "{value}"
    index: str = ""
    step: str = "{value}"

    transpose: str = NUMPYS_TRANSPOSE
    flip: str = ""
    broadcast: str = ""
    stack: str = ""
    byte_view: str = ""
    assign: str = ""
    into: Mapping[str, str] = {}
    in_place: Collection[str] = ()

    array_types: Mapping[str, str] = {}
    alone: Alone | None = None

    _caller = "call"  # since it calls the library with no frame between

    def upload(self, array: Array, kind: str) -> Any:
        return array.copy()

    def scalar(self, given: Input) -> Any:
        return given.as_array()[()]

    def download(self, result: Any) -> Array:
        return np.asarray(result)

    def compile(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    def checked(self, compiled: Callable[..., Any]) -> Callable[..., Any]:
        """With any proof that the library did not fall back. A stand-alone program does without that."""
        return compiled

    def lacks(self, error: Exception) -> bool:
        """Whether the library's exception says that it has no such operation."""
        return False

    def free_memory(self) -> int | None:
        return None

    def join(self, arrays: list[Any]) -> Any:
        """Those arrays end to end, in the library's memory. An adapter that has this takes huge runs."""
        raise NotImplementedError

    # Each of these four lets the `runtime` suite test more of a library on a card.

    def allocate(self, size: int) -> Any:
        """An array of that many bytes on the card, with a `__cuda_array_interface__`."""
        raise NotImplementedError

    def empty_pool(self) -> None:
        raise NotImplementedError

    def invert(self, to: Any, source: Any, stream: int) -> None:
        """Queues `to = ~source` on a stream that is the driver's, and not the library's own."""
        raise NotImplementedError

    def compile_call(self, callee: str) -> None:
        """Compiles a kernel that calls the library's function of that name on an i32, or raises."""
        raise NotImplementedError

    @classmethod
    def overrides(cls, method: str) -> bool:
        kits = cls._kits(method)
        return kits is not None and getattr(cls, method) is not kits

    @classmethod
    def _kits(cls, method: str) -> Any:
        """The kit's own method of that name, if it has one."""
        owners = (one for one in cls.__mro__ if one.__module__.startswith("lockstep_kit."))
        return next((vars(owner)[method] for owner in owners if method in vars(owner)), None)

    def features(self) -> list[str]:
        has = {
            "views": self.flip and self.broadcast,
            "output_views": self.assign,
            "lanes": self.stack,
            "huge": self.overrides("join"),
            "reproduce": True,
        }
        return [feature for feature, spelled in has.items() if spelled]

    @cached_property
    def slices_are_views(self) -> bool:
        """If so, each array is uploaded with guards, and a slice of it is passed."""
        if self.overrides("argument") or self.overrides("spell_argument"):
            return False
        return "output_views" in self.features() or isinstance(self.upload_zeros(), np.ndarray)

    def upload_zeros(self, count: int = 1) -> Any:
        kind = next(iter(self.types))
        return self.upload(np.zeros(count, HOST_TYPES[kind]), kind)

    def is_spoiled(self) -> bool:
        """After a sticky error, not even a copy works."""
        try:
            self.download(self.upload_zeros())
        except Exception:
            return True
        return False

    def keeps(self, program: Program, value: int) -> bool:
        """Whether the program must leave that input's values as they are."""
        return not any(
            step.operands[0] == value and (step.writes or step.operation in self.in_place)
            for step in program.steps
        )

    @cached_property
    def table(self) -> dict[tuple[str, str], str]:
        """The spelling for each operation and type."""
        return {
            (operation, kind): spelling
            for kinds, rows in self.spellings.items()
            for operation, spelling in rows.items()
            for kind in kinds
            if kind in self.types
        }

    @cached_property
    def forms(self) -> list[str]:
        return ["array", "scalar", "literal", "table", *(["index"] if self.index else [])]

    @cached_property
    def dtypes(self) -> dict[str, Any]:
        """The library's own object for each type."""
        dtypes: dict[str, Any] = self.define(f"dtypes = {self.spell_dtypes()}").dtypes
        return dtypes

    def spell_dtypes(self) -> str:
        pairs = (f"{kind!r}: {text}" for kind, text in (self.array_types or self.types).items())
        return f"{{{', '.join(pairs)}}}"

    def type_of(self, result: Any) -> str:
        """The protocol's name for the type that the library returned, or else the library's own."""
        dtype = result.dtype
        return next((kind for kind, one in self.dtypes.items() if dtype == one), None) or str(dtype)

    def spell_literal(self, given: Input) -> str:
        text = given.text
        return self.literal.format(value=f"({text})" if text[0] == "-" else text, T=self.types[given.type])

    def spell_index(self, given: Input) -> str:
        return self.index.format(start=given.start, step=given.step, T=self.types[given.type])

    def spelling_of(self, program: Program, step: Step) -> str:
        spelling = self.table.get((step.operation, program.operand_type(step)))
        if spelling is None:
            raise Unsupported(f"{self.name} has no {step.operation} for {program.operand_type(step)}")
        return spelling

    def spell(self, program: Program, step: Step, operands: list[str]) -> str:
        spelling = self.spelling_of(program, step)
        fields = {"T": self.types[step.type], "axis": str(step.axis or 0), **dict(step.options)}
        for letter, value, text in zip("abcd", step.operands, operands, strict=False):
            boxed = self.boxed.format(value=text, T=self.types[program.type_of(value)])
            fields[letter] = text
            fields[letter.upper()] = boxed if program.is_constant(value) else text
        return self.step.format(value=spelling.format(**fields), T=fields["T"])

    def spell_lane(self, program: Program, step: Step) -> str:
        return f"v{step.operands[0]}[..., {step.lane}]"

    def shaped(self, program: Program, value: str, shape: tuple[int, ...]) -> str:
        return value if len(program.shape) < 2 else f"{value}.reshape({shape})"

    def body(self, program: Program) -> tuple[list[str], list[str]]:
        """The statements that compute every value from v0, v1 and so on, and each value's expression."""
        lines: list[str] = []
        names: list[str] = []
        for given in program.inputs:
            name = f"v{len(names)}"
            if given.form == "index":
                lines.append(f"{name} = {self.shaped(program, self.spell_index(given), program.shape)}")
            names.append(self.spell_literal(given) if given.form == "literal" else name)
        for step in program.steps:
            operands = [names[n] for n in step.operands]
            if step.is_fold and step.axis is None:
                operands[0] = self.shaped(program, operands[0], (-1,))
            if step.kind == "lane":
                lines.append(f"v{len(names)} = {self.spell_lane(program, step)}")
            else:
                lines.append(f"v{len(names)} = {self.spell(program, step, operands)}")
            names.append(f"v{len(names)}")
        return lines, names

    def word_for(self, given: Input) -> str | None:
        """The type in which whole elements are uploaded, if their lanes are a view of its bytes."""
        word = f"i{8 * given.place.lanes * HOST_TYPES[given.type].itemsize}"
        return word if self.byte_view and given.place.lanes > 1 and word in self.types else None

    def spell_array(self, program: Program, name: str, given: Input) -> str:
        text = self.byte_view.format(value=name, T=self.types[given.type]) if self.word_for(given) else name
        text += f".reshape(-1, {given.place.lanes})" if given.place.lanes > 1 else ""
        return spell_view(text, given.place, program.shape, self.transpose, self.flip, self.broadcast)

    def assigned(self, program: Program, output: Output, lines: list[str], names: list[str]) -> list[str]:
        """The statements with the result put in a view of `out`, by the last operation itself if it can."""
        if min(output.place.strides) < 0 or output.place.lanes > 1 or len(program.outputs) > 1:
            raise Unsupported("the kit writes only one output in a view, forwards and without lanes")
        view = spell_view("out", output.place, program.shape, self.transpose, self.flip, self.broadcast)
        step = program.last_step
        if step.operation not in self.into or output.sources[0] != len(names) - 1:
            return [*lines, self.assign.format(out=view, value=names[output.sources[0]])]
        operands = dict(zip("abc", (names[n] for n in step.operands), strict=False))
        return [*lines[:-1], self.into[step.operation].format(out=view, **operands)]

    def source(self, program: Program) -> list[str]:
        """The lines of a function `program`, of the count, each passed input and any output's buffer."""
        values = range(len(program.inputs), len(program.inputs) + len(program.steps))
        if any(
            map(program.is_constant, [*values, *(n for output in program.outputs for n in output.sources)])
        ):
            raise Unsupported(f"with no array among its operands, {self.name} would not run this itself")
        passed = [f"v{n}" for n in program.uploaded]
        views = [
            f"v{n} = {self.spell_array(program, 'out' if given.in_place else f'v{n}', given)}"
            for n, given in enumerate(program.inputs)
            if given.form == "array" and (program.shape or given.place.lanes > 1)
        ]
        lines, names = self.body(program)
        results = [
            names[output.sources[0]]
            if len(output.sources) == 1
            else self.stack.format(values=", ".join(names[n] for n in output.sources))
            for output in program.outputs
        ]
        for output in program.outputs:
            if output.place.strides:
                lines, results, passed = (
                    self.assigned(program, output, lines, names),
                    ["out"],
                    [*passed, "out"],
                )
        return [
            f"def program({', '.join(['n', *passed])}):",
            *(f"    {line}" for line in [*views, *lines, f"return [{', '.join(results)}]"]),
        ]

    def build(self, program: Program) -> Callable[..., Any]:
        for kind in program.types - set(self.types):
            raise Unsupported(f"{self.name} has no type {kind}")
        for form in {given.form for given in program.inputs} - set(self.forms):
            raise Unsupported(f"{self.name} takes no {form} operands")
        if program.has_statements and "statements" not in self.features():
            raise Unsupported(f"{self.name} takes no statements")
        last = program.last_step
        if any(one.form == "table" for one in program.inputs) and any(
            map(program.is_constant, last.operands)
        ):
            raise Unsupported(f"the kit spells {last.operation} only for operands that vary")
        code = "\n".join(self._spelling("build")(self, BY_METHODS, program))
        if code not in self._functions:
            self._functions[code] = self.checked(self.define(code, adapter=self).program)
        return self._functions[code]

    def argument(self, given: Input, values: Array) -> Any:
        """An array or a table, in the library's memory."""
        text = self._spelling("argument")(self, BY_METHODS, given, "values")
        return self._execute(f"results = {text}", "argument", {"values": values})

    def call(
        self,
        function: Callable[..., Any],
        program: Program,
        arguments: list[Any],
        blank: Callable[[Output], Any],
    ) -> Sequence[Any]:
        """`blank` uploads an output's buffer, with the poison that Lockstep chose."""
        passed = [f"v{n}" for n in program.uploaded]
        names = {"program": function, "asked": program, **dict(zip(passed, arguments, strict=True))}

        def named(output: Output) -> str:
            name = f"out{program.outputs.index(output)}"
            names[name] = blank(output)
            return name

        lines = self._spelling("call")(self, BY_METHODS, program, passed, named)
        results: Sequence[Any] = self._execute("\n".join(lines), self._caller, names)
        return results

    @classmethod
    @cache
    def _spelling(cls, method: str) -> Any:
        """An adapter that overrides a method spells its own part for stand-alone programs only."""
        twin = f"spell_{method}"
        return cls._kits(twin) if cls.overrides(method) else getattr(cls, twin)

    def _execute(self, text: str, caller: str, names: dict[str, Any]) -> Any:
        scope = {"adapter": self, "np": np, **names}
        exec(_compiled(text, caller), scope)
        return scope["results"]

    # `build`, `argument` and `call` execute what these three write.

    def spell_build(self, alone: Alone, program: Program) -> list[str]:
        return [*self.source(program), *(["", "", f"program = {alone.compile}"] if alone.compile else [])]

    def spell_argument(self, alone: Alone, given: Input, array: str) -> str:
        word = self.word_for(given)
        typed = f"{array}.view(np.{HOST_TYPES[word]})" if word else array
        return alone.spell(alone.upload, typed, word or given.type, self.types)

    def spell_call(
        self, alone: Alone, program: Program, arguments: list[str], blank: Callable[[Output], str]
    ) -> list[str]:
        """Statements that leave a list in `results`."""
        buffers = [blank(output) for output in program.outputs if output.place.strides]
        return [f"results = program({', '.join([str(program.count), *arguments, *buffers])})"]

    @cached_property
    def _functions(self) -> dict[str, Callable[..., Any]]:
        return {}

    def define(self, code: str, **names: Any) -> ModuleType:
        """Runs code after `imports`. Compilers read its source back, and look its module up by name."""
        source = f"{self.imports}\n{code}\n"
        module = ModuleType(GENERATED + hashlib.sha256(source.encode()).hexdigest()[:16])
        file = f"<{module.__name__}>"
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        sys.modules[module.__name__] = module
        vars(module).update(names)
        exec(compile(source, file, "exec"), module.__dict__)
        return module
