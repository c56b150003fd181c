"""Brings a run's arrays back from the library, so that Lockstep sees any write that does not belong there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lockstep_kit.adapter import Adapter
from lockstep_kit.program import HOST_TYPES, Array, Input, Output, Place

import numpy as np

_PIECE = 1 << 26  # elements of a huge array that are copied at once


def repeating_piece(values: Array, count: int) -> Array:
    """Whole periods of a huge array, which repeats all of `values` but the last, and ends with that one."""
    return np.tile(values[:-1], max(min(_PIECE, count) // (values.size - 1), 1))


def _bytes_of(values: Array) -> Array:
    return np.ascontiguousarray(values).reshape(-1).view("u1")


def _are_equal(a: Array, b: Array) -> bool:
    """Most arrays are short, and for those NumPy's comparison costs more than a copy."""
    return a.tobytes() == b.tobytes() if a.size < 1 << 14 else np.array_equal(a, b)


@dataclass(frozen=True)
class _Uploaded:
    array: Any  # in the library's memory
    sent: Array  # the bytes of the memory file that it was made from
    watched: tuple[slice, ...]  # those that must stay as they are
    upload: Callable[[], Any]  # which makes another


class ReadBack:
    """For one run. `guard` is the number of bytes that Lockstep watches at each end of an array."""

    def __init__(self, adapter: Adapter, memory: memoryview, guard: int) -> None:
        self.adapter, self.memory, self.guard = adapter, memory, guard
        self.uploaded: list[_Uploaded] = []
        self.results: list[_Uploaded] = []
        self.repeated: list[tuple[Any, Array, int]] = []

    def _upload(self, kind: str, place: Place, send: Callable[[Array], Any], unit: str, is_kept: bool) -> Any:
        """`unit` is the type of the array that `send` makes."""
        guard = self.guard if place.length != 0 and self.adapter.slices_are_views else 0
        size = place.length * place.lanes * HOST_TYPES[kind].itemsize
        sent = np.frombuffer(self.memory, "u1", size + 2 * guard, place.offset - guard)
        array = send(sent.view(HOST_TYPES[kind]))
        if size != 0 and (is_kept or guard != 0):
            watched = (slice(None),) if is_kept else (slice(guard), slice(guard + size, None))
            self.uploaded.append(_Uploaded(array, sent, watched, lambda: send(sent.view(HOST_TYPES[kind]))))
        each = HOST_TYPES[unit].itemsize
        return array[guard // each : (guard + size) // each] if guard != 0 else array

    def argument(self, given: Input, is_kept: bool) -> Any:
        """`is_kept` is false if the program may change its values."""
        unit = self.adapter.word_for(given) or given.type
        return self._upload(
            given.type, given.place, lambda values: self.adapter.argument(given, values), unit, is_kept
        )

    def written(self, given: Input) -> Any:
        """A buffer that is judged as the call leaves it."""
        array = self.argument(given, is_kept=True)
        if given.place.length != 0:
            self.results.append(self.uploaded.pop())
        return array

    def blank(self, output: Output) -> Any:
        kind = output.type
        return self._upload(kind, output.place, lambda values: self.adapter.upload(values, kind), kind, False)

    def watch_repeated(self, array: Any, values: Array, count: int) -> None:
        self.repeated.append((array, values, count))

    def _download(self, array: Any, part: slice | None = None) -> Array | None:
        """Nothing, for an array that the library was allowed to take or to free, as by donation."""
        try:
            return _bytes_of(self.adapter.download(array if part is None else array[part]))
        except Exception:
            if self.adapter.is_spoiled():
                raise
            return None

    def _copy_back(self, one: _Uploaded) -> None:
        now = self._download(one.array)
        if now is None or all(_are_equal(now[part], one.sent[part]) for part in one.watched):
            return
        # A copy to the library and back may itself change bytes, as of a NaN or a bool.
        unused = _bytes_of(self.adapter.download(one.upload()))
        for part in one.watched:
            if now.size == unused.size == one.sent.size:
                one.sent[part] ^= now[part] ^ unused[part]
            elif one.watched == (slice(None),) and not np.array_equal(now, unused):
                one.sent[:] = ~one.sent

    def _copy_back_repeated(self, array: Any, values: Array, count: int) -> None:
        """The memory file has no place for each element, so a change to any one goes to the first."""
        piece = repeating_piece(values, count)
        parts = [(at, piece[: count - 1 - at]) for at in range(0, count - 1, piece.size)]
        for at, sent in [*parts, (count - 1, values[-1:])]:
            now = self._download(array, slice(at, at + sent.size))
            if now is not None and not np.array_equal(now, _bytes_of(sent)):
                values.view("u1")[0] ^= 0xFF
                return

    def copy_back(self) -> None:
        """Puts in the memory file whatever the library has changed."""
        for one in self.results:
            one.sent[:] = _bytes_of(self.adapter.download(one.array))
        for one in self.uploaded:
            self._copy_back(one)
        for array, values, count in self.repeated:
            self._copy_back_repeated(array, values, count)
