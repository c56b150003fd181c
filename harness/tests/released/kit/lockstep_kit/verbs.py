"""The array libraries' verbs of docs/binding-protocol.md."""

import re
from typing import Any

from lockstep_binding import Refused, process
from lockstep_binding.calls import Verb, describe
from lockstep_binding.channel import Message
from lockstep_kit.adapter import Adapter

_OUT_OF_MEMORY = 2
_DOES_NOT_COMPILE = 6  # as NVRTC has it


def is_out_of_memory(error: Exception) -> bool:
    return re.search("out[ _]?of[ _]?memory|memoryerror", f"{error!r} {error}", re.IGNORECASE) is not None


def translate(error: Exception) -> Exception:
    is_lack = not isinstance(error, Refused) and is_out_of_memory(error)
    return Refused(_OUT_OF_MEMORY, log=str(error)) if is_lack else error


def verbs_of(adapter: Adapter) -> dict[str, Verb]:
    """Those whose methods it has, if it runs on a card."""
    arrays: dict[int, Any] = {}

    def allocate(call: Message) -> int:
        array = adapter.allocate(call["bytes"])
        address: int = array.__cuda_array_interface__["data"][0]
        arrays[address] = array
        return address

    def release(call: Message) -> None:
        del arrays[call["address"]]

    def invert(call: Message) -> None:
        adapter.invert(arrays[call["to"]], arrays[call["from"]], call["stream"])

    def compile_call(call: Message) -> None:
        try:
            adapter.compile_call(call["callee"])
        except Exception as error:
            raise Refused(_DOES_NOT_COMPILE, log=describe(error)) from None

    by_method: dict[str, dict[str, Verb]] = {
        "allocate": {"pool_allocate": allocate, "pool_release": release},
        "empty_pool": {"pool_empty": lambda _: adapter.empty_pool()},
        "invert": {"invert": invert},
        "compile_call": {"compile": compile_call},
    }
    verbs = {
        name: verb
        for method, group in by_method.items()
        for name, verb in group.items()
        if adapter.gpu and getattr(type(adapter), method) is not getattr(Adapter, method)
    }
    return verbs and {**verbs, "probe": process.probe}
