"""Turns what a verb returns or raises into its answer."""

import traceback
from collections.abc import Callable
from typing import Any

from lockstep_binding.channel import Message

Verb = Callable[[Message], Any]

_LONGEST_MESSAGE = 4000
_LONGEST_LOG = 80_000  # so that the answer fits in a line, however it is escaped


class Unsupported(Exception):
    """The library lacks something."""


class Refused(Exception):
    """CUDA's error, as the binding reported it."""

    def __init__(self, code: int, name: str = "", log: str = "") -> None:
        super().__init__(name or code)
        self.code, self.name, self.log = code, name, log


def describe(error: Exception) -> str:
    """By the first cause that says anything, since wrappers often say only that something failed."""
    chain: list[BaseException] = [error]
    while inner := chain[-1].__cause__ or getattr(chain[-1], "inner_exception", None):
        chain.append(inner)
    cause = next((one for one in reversed(chain) if str(one).strip()), chain[-1])
    lines = str(cause).strip().splitlines() or [""]
    if lines[0].endswith(":"):  # as compilers do, which then quote the source
        lines.insert(0, lines[-1])
    text = "\n".join(lines)[:_LONGEST_MESSAGE]
    place = "".join(traceback.format_tb(error.__traceback__)[-2:])
    return f"{type(cause).__name__}: {text}\n{place}".strip()


def failure(error: Exception) -> Message:
    if isinstance(error, Refused):
        told = {"name": error.name, "log": error.log[:_LONGEST_LOG]}
        return {"kind": "refused", "code": error.code, **{key: text for key, text in told.items() if text}}
    if isinstance(error, Unsupported):
        return {"kind": "unsupported", "message": str(error)}
    return {"kind": "error", "message": describe(error)}


def perform(verbs: dict[str, Verb], call: Message, translate: Callable[[Exception], Exception]) -> Message:
    if call["kind"] not in verbs:
        return failure(Unsupported(f"there is no verb {call['kind']}"))
    try:
        value = verbs[call["kind"]](call)
    except Exception as error:
        return failure(translate(error))
    return {"kind": "done"} if value is None else {"kind": "done", "value": value}
