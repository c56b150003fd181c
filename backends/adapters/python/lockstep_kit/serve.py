"""The adapter's side of docs/protocol.md."""

import gc
import mmap
import os
from collections.abc import Callable, Sequence
from typing import Any

from lockstep_binding.calls import Unsupported, describe, glue_failure, perform
from lockstep_binding.channel import Memory, Message, converse, introduction, require_lockstep
from lockstep_kit import standalone
from lockstep_kit.adapter import Adapter
from lockstep_kit.blame import Blame
from lockstep_kit.program import HOST_TYPES, Array, Output, Place, Program, read_program
from lockstep_kit.read_back import ReadBack, repeating_piece
from lockstep_kit.verbs import is_out_of_memory, translate, verbs_of

import numpy as np

WANTS_GPU = os.environ.get("LOCKSTEP_DEVICE") == "gpu"

_MEMORY_OF_A_PROCESS = 2 << 30  # on the card: a context, the library's kernels, and a sweep's arrays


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


class Skipped(Exception):
    """This machine or its card lacks something."""


class _WrongShape(Exception):
    """The protocol's answer has room only for a count, which two shapes may share."""


def _require_room(adapter: Adapter, program: Program) -> None:
    """For every value at once, as a library of arrays holds them, and for one more of the largest."""
    kinds = [one.type for one in program.inputs if one.form in ("array", "index")] + [
        one.type for one in program.steps
    ]
    sizes = [HOST_TYPES[kind].itemsize for kind in kinds]
    needed = (sum(sizes) + max(sizes)) * program.count
    free = adapter.free_memory() if adapter.gpu else os.sysconf("SC_AVPHYS_PAGES") * mmap.PAGESIZE // 2
    if free is not None and needed > free:
        raise Skipped(f"this may take {needed / 2**30:.0f} GiB, and {free / 2**30:.0f} GiB are to be had")


class _Server:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.functions: dict[int, tuple[object, Callable[..., Any]]] = {}  # each with its last layout
        self.verbs = verbs_of(adapter)
        self.memory = Memory()
        self.blame = Blame(adapter)
        self.kept: tuple[Any, str] = (None, "")  # a huge run's output, and its type

    def array(self, kind: str, place: Place) -> Array:
        return np.frombuffer(self.memory.view, HOST_TYPES[kind], place.length * place.lanes, place.offset)

    def repeated(self, values: Array, kind: str, count: int) -> Any:
        """All values but the last, over and over, and then that one."""
        piece = repeating_piece(values, count)
        whole, rest = divmod(count - 1, piece.size)
        last = self.adapter.upload(np.concatenate([piece[:rest], values[-1:]]), kind)
        return self.adapter.join([self.adapter.upload(piece, kind)] * whole + [last])

    def argument(self, program: Program, number: int, read_back: ReadBack) -> Any:
        given, is_kept = program.inputs[number], self.adapter.keeps(program, number)
        if given.form == "scalar":
            return self.adapter.scalar(given)
        values = self.array(given.type, given.place)
        if given.texture or given.surface:
            return self.adapter.argument(given, values)
        if program.has_statements:
            return read_back.written(given) if program.is_written(number) else read_back.argument(given, True)
        if not program.is_huge:
            return read_back.argument(given, is_kept)
        array = self.repeated(values, given.type, program.count)
        if is_kept:
            read_back.watch_repeated(array, values, program.count)
        return array

    def blank(self, program: Program, output: Output, read_back: ReadBack) -> Any:
        if not program.is_huge:
            return read_back.blank(output)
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

    def function_for(self, program: Program, message: Message) -> Callable[..., Any]:
        """Where there are shapes, the source may depend on them, and on where each array lies."""
        layout = None
        if program.shape or program.has_statements:
            places = [output.place for output in program.outputs]
            layout = (program.shape, program.is_huge, message["inputs"], message["steps"], places)
        last = self.functions.get(message["program"])
        if last is None or last[0] != layout:
            last = self.functions[message["program"]] = (layout, self.adapter.build(program))
        return last[1]

    def run(self, message: Message) -> list[Message]:
        adapter, program = self.adapter, read_program(message)
        self.kept = (None, "")
        if program.is_huge:
            _require_room(adapter, program)
        function = self.function_for(program, message)
        read_back = ReadBack(adapter, self.memory.view, message.get("guard", 0))
        arguments = [self.argument(program, number, read_back) for number in program.uploaded]
        results = adapter.call(
            function, program, arguments, lambda output: self.blank(program, output, read_back)
        )
        told = self.conclude(program, results)
        read_back.copy_back()
        return told

    def conclude(self, program: Program, results: Sequence[Any]) -> list[Message]:
        if program.is_huge:
            self.kept = (
                results[0] if results[0].ndim == 1 else results[0].reshape(-1),
                program.outputs[0].type,
            )
            return [{"type": self.adapter.type_of(results[0]), "count": self.kept[0].shape[0]}]
        for output, result in zip(program.outputs, results, strict=True):
            if program.has_statements and tuple(result.shape) != output.place.shape:
                raise _WrongShape(f"wrong shape: {tuple(result.shape)}, not {output.place.shape}")
        return [
            self.deliver(result, output.type, output.place)
            for output, result in zip(program.outputs, results, strict=True)
        ]

    def read(self, message: Message) -> list[Message]:
        (result, kind), first, count = self.kept, message["first"], message["count"]
        return [self.deliver(result[first : first + count], kind, Place(0, count))]

    def answer(self, message: Message) -> Message:
        if message["kind"] in self.verbs:
            return perform(self.verbs, message, translate)
        try:
            if message["kind"] not in ("run", "read", "reproduce"):
                raise Unsupported(f"there is no message of the kind {message['kind']}")
            if self.blame.installation_fault:
                return glue_failure(self.blame.installation_fault)
            self.memory.follow(message["size"])
            if message["kind"] == "reproduce":
                source = standalone.write(self.adapter, message, self.array)
                return {"kind": "done", "suffix": ".py", "comment": "#", "source": source}
            return {"kind": "done", "outputs": (self.run if message["kind"] == "run" else self.read)(message)}
        except Skipped as lack:
            return {"kind": "skipped", "message": str(lack)}
        except _WrongShape as fault:
            return {"kind": "error", "message": str(fault)}
        except Unsupported as lack:
            return {"kind": "unsupported", "message": str(lack)}
        except Exception as error:
            if message.get("huge") and is_out_of_memory(error):
                return {"kind": "skipped", "message": describe(error).partition("\n")[0]}
            if self.adapter.lacks(error):
                return {"kind": "unsupported", "message": describe(error).partition("\n")[0]}
            return self.blame.answer(error, message)


def serve(adapter: Adapter) -> None:
    """Answers Lockstep until it closes the channel."""
    require_lockstep("doctor --backend")
    server = _Server(adapter)
    ready = _ready(adapter, list(server.verbs))
    gc.freeze()  # Else each full collection goes through all that the library has imported.
    converse(ready, server.answer)
