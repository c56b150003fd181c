"""Answers a `reproduce` with a program that needs only NumPy and the library."""

import ast
import re
import textwrap
from collections.abc import Callable
from typing import Any

from lockstep_binding import Unsupported
from lockstep_kit.adapter import Adapter
from lockstep_kit.alone import HELD_AS_BITS, Alone
from lockstep_kit.program import HOST_TYPES, Array, Input, Output, Place, read_program

import numpy as np

_MOST_VALUES = 1 << 17
_LONGEST_SOURCE = 900_000  # so that the answer fits in a line

_START = """\
import os
import sys
import traceback


def cannot_tell(*error):
    traceback.print_exception(*error)
    print("CANNOT TELL: that is not the fault")
    sys.exit(2)


sys.excepthook = cannot_tell

import numpy as np"""

_EXPECT = '''\
def is_right(name, values, place, expected, ranges):
    """The bits of a right value lie in one of the ranges."""
    bits = int(values.view(f"u{values.itemsize}")[place])
    right = any(low <= bits <= high for low, high in ranges)
    actual = f"{values[place]!s} ({bits:#0{2 + 2 * values.itemsize}x})"
    print("ok   " if right else "WRONG", f"{name}: expected {expected}, actual {actual}")
    return right'''

_END = """\
print("The fault does not show." if all(checks) else "FAULT: it gives wrong values")
sys.exit(0 if all(checks) else 1)
"""


def _period(values: Array) -> int:
    """The fewest values that give all by repetition, if that is at most half of them."""
    data, shift = values.tobytes(), 0
    while (shift := data.find(data[: len(data) // 2], shift + 1)) > 0 and values.size > 8:
        if shift % values.itemsize == 0:
            return shift // values.itemsize if data[shift:] == data[:-shift] else values.size
    return values.size


def _spell_values(values: Array, kind: str, count: int | None = None) -> str:
    """As numbers where those give the very same bits, and else as the bits. `count` repeats them."""
    dtype, count = HOST_TYPES[kind], values.size if count is None else count
    few = values.reshape(-1)[: _period(values) if count == values.size else None]
    if few.size > _MOST_VALUES:
        raise Unsupported(f"an input has more than {_MOST_VALUES} values")
    texts = [str(value) for value in few]
    read = np.array([float(text) for text in texts] if dtype.kind == "f" else few.tolist(), dtype)
    held, view = f"np.{dtype}".replace("bool", "bool_"), ""
    if read.tobytes() != few.tobytes() or kind in HELD_AS_BITS:
        texts = [hex(bits) for bits in few.view(f"u{dtype.itemsize}").tolist()]
        held, view = f"np.uint{8 * dtype.itemsize}", "" if dtype.kind == "u" else f".view({held})"
    listed = re.sub("(nan|inf)", r"np.\1", ", ".join(texts))
    if len(listed) > 80:
        listed = "\n" + textwrap.indent(textwrap.fill(listed, 100, break_on_hyphens=False), "    ") + "\n"
    text = f"np.array({listed if values.ndim == 0 else f'[{listed}]'}, {held})"
    return (text if few.size == count else f"np.resize({text}, {count})") + view


def _needed(imports: str, user: str) -> str:
    """The imports and functions that `user` needs. Each may need those before it."""
    lines, kept = imports.splitlines(), []
    for node in reversed(ast.parse(imports).body):
        first = min(one.lineno for one in [node, *getattr(node, "decorator_list", [])])
        text = "\n".join(lines[first - 1 : node.end_lineno])
        names = None
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = {(one.asname or one.name).partition(".")[0] for one in node.names}
        elif isinstance(node, ast.FunctionDef):
            names, text = {node.name}, f"\n\n{text}"
        if names is None or names & set(re.findall(r"(?<![.\w])\w+", user)):
            kept.append(text)
            user += "\n" + text
    return "\n".join(one for one in reversed(kept) if one not in _START.splitlines())


class _Writer:
    def __init__(
        self, adapter: Adapter, alone: Alone, message: dict[str, Any], array: Callable[[str, Place], Array]
    ) -> None:
        self.adapter, self.alone, self.message, self.array = adapter, alone, message, array
        self.program = read_program(message)
        self.uploads: list[str] = []

    def define(self, name: str, value: str) -> str:
        self.uploads.append(f"{name} = {value}")
        return name

    def upload(self, array: str, kind: str) -> str:
        return self.alone.spell(self.alone.upload, array, kind, self.adapter.types)

    def argument(self, name: str, given: Input) -> str:
        if given.form == "scalar":
            array = _spell_values(given.as_array(), given.type)
            text = self.alone.spell(self.alone.scalar, array, given.type, self.adapter.types, given.text)
            return self.define(name, text)
        values = self.array(given.type, given.place)
        if not self.program.is_huge:
            array = _spell_values(values, given.type)
            return self.define(name, self.adapter.spell_argument(self.alone, given, array))
        self.define(name, _spell_values(values[:-1], given.type, self.program.count))
        self.define(f"{name}[-1:]", _spell_values(values[-1:], given.type))
        return self.define(name, self.upload(name, given.type))

    def blank(self, output: Output) -> str:
        if self.program.is_huge:
            poison = np.full(HOST_TYPES[output.type].itemsize, output.poison, "u1")
            array = _spell_values(poison.view(HOST_TYPES[output.type]), output.type, output.place.length)
        else:
            array = _spell_values(self.array(output.type, output.place), output.type)
        return self.define(f"out{self.program.outputs.index(output)}", self.upload(array, output.type))

    def download(self, result: str, kind: str) -> str:
        text = self.alone.download.format(result=result, bits=8 * HOST_TYPES[kind].itemsize)
        return f"np.ascontiguousarray({text}).reshape(-1).view('{HOST_TYPES[kind]}')"

    def run(self) -> list[str]:
        """The statements that fill the library's memory, and those that compute and fetch the results."""
        program = self.program
        arguments = [
            self.argument(f"v{n}", given)
            for n, given in enumerate(program.inputs)
            if given.is_passed and not given.in_place
        ]
        lines = self.adapter.spell_call(self.alone, program, arguments, self.blank)
        for n, output in enumerate(program.outputs):
            if self.message["minds_errors"]:
                dtype = (self.alone.types or self.adapter.types)[output.type]
                size = output.place.length * output.place.lanes
                lines += [
                    f"if results[{n}].dtype != {dtype} or np.prod(results[{n}].shape) != {size}:",
                    f"    sys.exit(f'FAULT: it gives {{results[{n}].dtype}}, {{results[{n}].shape}}')",
                ]
            if program.is_huge:
                lines.append(f"got{n} = results[{n}] if results[{n}].ndim == 1 else results[{n}].reshape(-1)")
            else:
                lines.append(f"got{n} = {self.download(f'results[{n}]', output.type)}")
        return [*self.uploads, "", *self.guarded(lines)]

    def guarded(self, lines: list[str]) -> list[str]:
        if not self.message["minds_errors"]:
            return lines
        if error := self.message["error"]:
            lines = [
                "try:",
                *(f"    {line}" for line in lines),
                "except Exception:",
                f"    if {error!r} not in traceback.format_exc():",
                "        raise",
                "    sys.exit(traceback.format_exc() + 'FAULT: it raises that')",
            ]
        hang = (
            f"faulthandler.dump_traceback_later({self.message['seconds']}, exit=True)  # with 1, if it hangs"
        )
        return ["import faulthandler", hang, *lines]

    def check(self, probe: dict[str, Any]) -> str:
        values, place = f"got{probe['output']}", probe["place"]
        if self.program.is_huge:
            kind = self.program.outputs[probe["output"]].type
            values, place = self.download(f"{values}[{place}:{place + 1}]", kind), 0
        ranges = ", ".join(f"({low}, {high})" for low, high in probe["accepted"])
        return f"    is_right({probe['name']!r}, {values}, {place}, {probe['expected']!r}, [{ranges}]),"

    def text(self) -> str:
        as_bits = any(output.type in HELD_AS_BITS for output in self.program.outputs)
        rest = "\n\n\n".join(
            [
                "\n".join(self.adapter.spell_build(self.alone, self.program)),
                _EXPECT.replace("{values[place]!s} ", "") if as_bits else _EXPECT,
                "\n".join([*self.run(), "checks = [", *map(self.check, self.message["probes"]), "]", _END]),
            ]
        )
        start = [_START, self.alone.setup, _needed(self.adapter.imports, rest)]
        return "\n".join(filter(None, start)) + "\n\n\n" + rest


def write(adapter: Adapter, message: dict[str, Any], array: Callable[[str, Place], Array]) -> str:
    """`array` gives those of the memory file."""
    if adapter.alone is None:
        raise Unsupported(f"{adapter.name} writes no stand-alone programs")
    source = _Writer(adapter, adapter.alone, message, array).text()
    if len(source) > _LONGEST_SOURCE:
        raise Unsupported(f"it would have more than {_LONGEST_SOURCE} characters")
    return source
