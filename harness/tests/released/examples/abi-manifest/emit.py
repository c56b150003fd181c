"""Prints the manifest of a ctypes binding, for `lockstep abi`. See docs/abi.md.

python3 emit.py > binding.json && lockstep abi binding.json
"""

import ctypes
import json
from typing import Any


class ArrayDescriptor(ctypes.Structure):
    _fields_ = (
        ("width", ctypes.c_size_t),
        ("height", ctypes.c_size_t),
        ("format", ctypes.c_int),
        ("num_channels", ctypes.c_uint),
    )


# What the binding would set as each function's argtypes.
FUNCTIONS: dict[str, list[Any]] = {
    "cuInit": [ctypes.c_uint],
    "cuMemAlloc_v2": [ctypes.POINTER(ctypes.c_uint64), ctypes.c_size_t],
    "cuArrayCreate_v2": [ctypes.POINTER(ctypes.c_void_p), ctypes.POINTER(ArrayDescriptor)],
}


def spelling(kind: Any) -> str:
    """For the types that this binding has: integers, pointers and structs."""
    if issubclass(kind, ctypes.Structure):
        return str(kind.__name__)
    if kind is ctypes.c_void_p:
        return "*void"
    if hasattr(kind, "contents"):
        return "*" + spelling(kind._type_)
    return f"i{8 * ctypes.sizeof(kind)}"


def struct(kind: Any) -> dict[str, Any]:
    fields = [
        {"name": name, "type": spelling(its_type), "offset": getattr(kind, name).offset}
        for name, its_type in kind._fields_
    ]
    size, align = ctypes.sizeof(kind), ctypes.alignment(kind)
    return {"name": kind.__name__, "size": size, "align": align, "fields": fields}


manifest = {
    "schema": 1,
    "lookup": "name",
    "targets": ["linux-x86_64"],  # where ctypes measured these sizes
    "structs": [struct(ArrayDescriptor)],
    "functions": [
        {"name": name, "result": "i32", "arguments": [spelling(one) for one in arguments]}
        for name, arguments in FUNCTIONS.items()
    ],
    "constants": {"CUDA_ERROR_OUT_OF_MEMORY": 2},
}
print(json.dumps(manifest, indent=2))
