"""Decides whether an exception counts against the library, or against the code that calls it."""

import inspect
import re
from functools import cached_property

from lockstep_binding.calls import describe, glue_failure
from lockstep_binding.channel import Message
from lockstep_binding.glue import GENERATED, MISUSE, calls_in, is_raised_by_glue, is_shipped
from lockstep_kit.adapter import Adapter
from lockstep_kit.kernel_adapter import KernelAdapter
from lockstep_kit.program import Input, Output, Place, Program, Step, read_program
from lockstep_kit.views import NUMPYS_TRANSPOSE

import numpy as np

# What the kit writes in NumPy's way unasked: how it looks in a program, and a use of it on 8 elements.
_ASSUMED = {
    r"\[\d*:\w+\]": "a[1:3]",
    r"\d:\d+:\d+\]": "a[1:6:2]",
    r"\.reshape\(": "a.reshape((2, 4)).reshape(-1, 2)",
    r"\[:, ": "a.reshape((2, 4))[:, 0:3]",
    r"\[\.\.\., ": "a.reshape((2, 4))[..., 1]",
    r"\.swapaxes\(": NUMPYS_TRANSPOSE.format(value="a.reshape((2, 4))"),
}

_SIMPLEST = Program(
    inputs=(Input("array", "i32", Place(length=8)),) * 2,
    steps=(Step("xor", "i32", (0, 1)),),
    outputs=(Output("i32", (2,), Place(length=8)),),
    count=8,
)


class Blame:
    """The methods and spellings of a user's own adapter are part of what that user tests."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.is_shipped = is_shipped(inspect.getfile(type(adapter)))
        self.installation_fault = ""  # once it is known that nothing can run

    def answer(self, error: Exception, message: Message) -> Message:
        is_spoiled = self.adapter.is_spoiled()
        # CUDA reports a kernel's sticky error in whichever call comes next.
        is_sticky = is_spoiled and not isinstance(error, MISUSE) and not self._is_in_upload(error)
        fault = "" if is_sticky else self._fault_of_glue(error, message)
        told = glue_failure(fault) if fault else {"kind": "error", "message": describe(error)}
        return {**told, "fatal": is_sticky if fault else is_spoiled}

    def _is_in_upload(self, error: Exception) -> bool:
        return self.is_shipped and any(
            call.co_name in ("upload", "scalar", "strided") and is_shipped(call.co_filename)
            for call in calls_in(error)
        )

    def _fault_of_glue(self, error: Exception, message: Message) -> str:
        if is_raised_by_glue(error) or self._is_in_upload(error):
            return describe(error)
        if self.is_shipped and self._simplest_error:
            self.installation_fault = f"it cannot run even a ^ b here: {self._simplest_error}"
            return self.installation_fault
        source = self._source_of(message)
        if self.is_shipped and self._is_misspelled(error, source):
            return describe(error)
        return "" if isinstance(self.adapter, KernelAdapter) else self._false_assumption(source)

    def _source_of(self, message: Message) -> str:
        try:
            return "\n".join(self.adapter.source(read_program(message)))
        except Exception:  # A `read` has no program, and a fold or a texture may have no such source.
            return ""

    @cached_property
    def _simplest_error(self) -> str:
        """As without a compiler that the library needs, or on a card for which it was not built."""
        adapter = self.adapter
        try:
            a, b, out = (adapter.upload(np.zeros(8, "i4"), "i32") for _ in range(3))
            adapter.download(adapter.call(adapter.build(_SIMPLEST), _SIMPLEST, [a, b], lambda _: out)[0])
        except Exception as error:
            return describe(error)
        return ""

    def _is_misspelled(self, error: Exception, source: str) -> bool:
        """Whether the program uses a name or a signature that this release of the library lacks."""
        if calls_in(error)[-1].co_filename.startswith(f"<{GENERATED}"):
            return isinstance(error, MISUSE)
        # A compiler reads the program and does not run it, so only its message tells.
        module = self.adapter.define("")
        return any(
            hasattr(module, owner) and not hasattr(getattr(module, owner), name)
            for name in re.findall(r"attribute '(\w+)'", describe(error))
            for owner in re.findall(rf"(\w+)\.{name}\b", source)
        )

    def _false_assumption(self, source: str) -> str:
        for looks, use in _ASSUMED.items():
            if not re.search(looks, source):
                continue
            try:
                array = self.adapter.upload_zeros(8)
            except Exception:
                return ""
            try:
                self.adapter.define(f"def use(a):\n    return {use}").use(array)
            except Exception as error:
                advice = "; set the adapter's `transpose`" if "swapaxes" in use else ""
                return f"the kit writes {use}, as in NumPy{advice}: {describe(error)}"
        return ""
