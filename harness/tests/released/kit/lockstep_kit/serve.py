"""The adapter's side of docs/protocol.md."""

import mmap
import os
from collections.abc import Callable
from typing import Any

from lockstep_binding.calls import Unsupported, describe, perform
from lockstep_binding.channel import Memory, Message, converse, introduction, require_lockstep
from lockstep_kit import standalone
from lockstep_kit.adapter import Adapter
from lockstep_kit.program import HOST_TYPES, Array, Input, Output, Place, Program, read_program
from lockstep_kit.verbs import is_out_of_memory, translate, verbs_of

import numpy as np

WANTS_GPU = os.environ.get("LOCKSTEP_DEVICE") == "gpu"

_MEMORY_OF_A_PROCESS = 2 << 30  # on the card: a context, the library's kernels, and a sweep's arrays
_PIECE = 1 << 26  # elements of a huge array that are uploaded at once


def _ready(adapter: Adapter, verbs: list[str]) -> Message:
    operations: dict[str, list[str]] = {}
    for operation, kind in adapter.table:
        operations.setdefault(operation, []).append(kind)
    free = adapter.free_memory() if adapter.gpu else None
    message = {
        **introduction(adapter.name, adapter.version, dict(adapter.versions)),
        "gpu": adapter.gpu,
        "dialect": str(adapter.dialect),
        "expectations": adapter.expectations and str(adapter.expectations),
        "types": list(adapter.types),
        "forms": adapter.forms,
        "features": adapter.features(),
        "operations": operations,
        "verbs": verbs or None,
        "processes": None if free is None else max(free // _MEMORY_OF_A_PROCESS, 1),
        "programs": adapter.programs,
        "compiles_each_count": adapter.compiles_each_count,
        "compiles_each_fold": adapter.compiles_each_fold,
    }
    return {key: value for key, value in message.items() if value is not None}


class _TooLarge(Exception):
    """For this machine."""


def _require_room(adapter: Adapter, program: Program) -> None:
    """For every value at once, as a library of arrays holds them, and for one more of the largest."""
    kinds = [one.type for one in program.inputs if one.form in ("array", "index")] + [
        one.type for one in program.steps
    ]
    sizes = [HOST_TYPES[kind].itemsize for kind in kinds]
    needed = (sum(sizes) + max(sizes)) * program.count
    free = adapter.free_memory() if adapter.gpu else os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE // 2
    if free is not None and needed > free:
        raise _TooLarge(f"this may take {needed / 2**30:.0f} GiB, and {free / 2**30:.0f} GiB are to be had")


class _Server:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.functions: dict[int, Callable[..., Any]] = {}
        self.verbs = verbs_of(adapter)
        self.memory = Memory()
        self.kept: tuple[Any, str] = (None, "")  # a huge run's output, and its type

    def array(self, kind: str, place: Place) -> Array:
        return np.frombuffer(self.memory.view, HOST_TYPES[kind], place.length * place.lanes, place.offset)

    def repeated(self, values: Array, kind: str, count: int) -> Any:
        """All values but the last, over and over, and then that one."""
        period = values[:-1]
        piece = np.tile(period, max(min(_PIECE, count) // period.size, 1))
        whole, rest = divmod(count - 1, piece.size)
        last = self.adapter.upload(np.concatenate([piece[:rest], values[-1:]]), kind)
        return self.adapter.join([self.adapter.upload(piece, kind)] * whole + [last])

    def argument(self, program: Program, given: Input) -> Any:
        if given.form == "scalar":
            return self.adapter.scalar(given)
        values = self.array(given.type, given.place)
        return (
            self.repeated(values, given.type, program.count)
            if program.is_huge
            else self.adapter.argument(given, values)
        )

    def blank(self, program: Program, output: Output) -> Any:
        if not program.is_huge:
            return self.adapter.upload(self.array(output.type, output.place), output.type)
        dtype = HOST_TYPES[output.type]
        return self.repeated(
            np.full(2 * dtype.itemsize, output.poison, "u1").view(dtype), output.type, output.place.length
        )

    def deliver(self, result: Any, kind: str, place: Place) -> Message:
        values = self.adapter.download(result)
        told = {"type": self.adapter.type_of(result), "count": values.size}
        if told == {"type": kind, "count": place.length * place.lanes}:
            # As bytes, so that nothing is converted, not even a bool that is neither 0 nor 1.
            self.array(kind, place).view("u1")[:] = np.ascontiguousarray(values).reshape(-1).view("u1")
        return told

    def run(self, message: Message) -> list[Message]:
        adapter, program = self.adapter, read_program(message)
        self.kept = (None, "")
        if program.is_huge:
            _require_room(adapter, program)
        # With a shape, the source may depend on that too.
        function = None if program.shape else self.functions.get(message["program"])
        function = function or adapter.build(program)
        if not program.shape:
            self.functions[message["program"]] = function
        arguments = [
            self.argument(program, given)
            for given in program.inputs
            if given.is_passed and not given.in_place
        ]
        results = adapter.call(function, program, arguments, lambda output: self.blank(program, output))
        if program.is_huge:
            self.kept = (
                results[0] if results[0].ndim == 1 else results[0].reshape(-1),
                program.outputs[0].type,
            )
            return [{"type": adapter.type_of(results[0]), "count": self.kept[0].shape[0]}]
        return [
            self.deliver(result, output.type, output.place)
            for output, result in zip(program.outputs, results, strict=True)
        ]

    def read(self, message: Message) -> list[Message]:
        (result, kind), first, count = self.kept, message["first"], message["count"]
        return [self.deliver(result[first : first + count], kind, Place(0, count))]

    def is_spoiled(self) -> bool:
        """After a sticky error, not even a copy works."""
        kind = next(iter(self.adapter.types))
        try:
            self.adapter.download(self.adapter.upload(np.zeros(1, HOST_TYPES[kind]), kind))
        except Exception:
            return True
        return False

    def answer(self, message: Message) -> Message:
        if message["kind"] in self.verbs:
            return perform(self.verbs, message, translate)
        try:
            if message["kind"] not in ("run", "read", "reproduce"):
                raise Unsupported(f"there is no message of the kind {message['kind']}")
            self.memory.follow(message["size"])
            if message["kind"] == "reproduce":
                source = standalone.write(self.adapter, message, self.array)
                return {"kind": "done", "suffix": ".py", "comment": "#", "source": source}
            return {"kind": "done", "outputs": (self.run if message["kind"] == "run" else self.read)(message)}
        except _TooLarge as lack:
            return {"kind": "skipped", "message": str(lack)}
        except Unsupported as lack:
            return {"kind": "unsupported", "message": str(lack)}
        except Exception as error:
            if message.get("huge") and is_out_of_memory(error):
                return {"kind": "skipped", "message": describe(error).partition("\n")[0]}
            if self.adapter.lacks(error):
                return {"kind": "unsupported", "message": describe(error).partition("\n")[0]}
            return {"kind": "error", "message": describe(error), "fatal": self.is_spoiled()}


def serve(adapter: Adapter) -> None:
    """Answers Lockstep until it closes the channel."""
    require_lockstep("doctor --backend")
    server = _Server(adapter)
    converse(_ready(adapter, list(server.verbs)), server.answer)
