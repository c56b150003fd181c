"""Kernels' arguments and textures' layouts, as docs/binding-protocol.md has them."""

import ctypes
from collections.abc import Sequence
from typing import NamedTuple

from lockstep_binding.channel import Message

_SIZES = {"bool": 1, "f8e4m3": 1, "f8e5m2": 1, "f16": 2, "bf16": 2, "f32": 4, "f64": 8} | {
    f"{sign}{8 * size}": size for sign in "iu" for size in (1, 2, 4, 8)
}


class Argument(NamedTuple):
    type: str  # a scalar's, or address, texture or struct
    data: bytes  # as the kernel is to get it, with zeros for padding
    fields: Sequence["Argument"] = ()
    offset: int = 0  # of a field
    alignment: int = 0  # of a struct
    vector: str = ""

    @property
    def bits(self) -> int:
        return int.from_bytes(self.data, "little")


def read_argument(given: Message) -> Argument:
    kind, offset = given["type"], given.get("offset", 0)
    if kind != "struct":
        bits, size = (int(given["bits"], 16), _SIZES[kind]) if "bits" in given else (given["value"], 8)
        return Argument(kind, bits.to_bytes(size, "little"), (), offset)
    fields, data = [read_argument(field) for field in given["fields"]], bytearray(given["bytes"])
    for field in fields:
        data[field.offset : field.offset + len(field.data)] = field.data
    return Argument(kind, bytes(data), fields, offset, given["alignment"], given.get("vector", ""))


class Layout(NamedTuple):
    memory: str
    type: str
    lanes: int
    width: int
    height: int = 0
    depth: int = 0
    pitch: int = 0
    levels: int = 1
    surface: bool = False
    gathered: bool = False
    normalized: bool = False
    address: Sequence[str] = ("clamp",) * 3
    border: Sequence[float] = (0.0,) * 4
    filters: bool = False
    filters_levels: bool = False
    normalized_coordinates: bool = False
    srgb: bool = False

    @property
    def lane_bytes(self) -> int:
        return _SIZES[self.type]

    @property
    def row_bytes(self) -> int:
        return self.width * self.lanes * self.lane_bytes

    @property
    def array_flags(self) -> int:
        """The driver and the runtime agree on these bits."""
        return (self.memory == "layered") | self.surface << 1 | self.gathered << 3


def read_layout(given: Message) -> Layout:
    return Layout(**{key: given[key] for key in Layout._fields if key in given})


def address_of(host: memoryview) -> int:
    """For a binding that takes pointers. A view of no bytes has one too."""
    return ctypes.addressof((ctypes.c_char * 0).from_buffer(host))
