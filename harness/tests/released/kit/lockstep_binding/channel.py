"""What every adapter's process gets: the channel and the memory file."""

import json
import mmap
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]

_CHANNEL = 3


class Memory:
    """The memory file. A mapping that it has outgrown lasts while something refers to it."""

    def __init__(self) -> None:
        self.view = memoryview(b"")

    def follow(self, size: int) -> None:
        if len(self.view) < size:
            with Path(os.environ["LOCKSTEP_MEMORY"]).open("r+b") as file:
                self.view = memoryview(mmap.mmap(file.fileno(), size))


def introduction(name: str, version: str, versions: dict[str, str]) -> Message:
    return {
        "kind": "ready",
        "protocol": 1,
        "name": name,
        "version": str(version),
        "versions": {"python": sys.version.split()[0], **versions},
    }


def require_lockstep(command: str) -> None:
    if "LOCKSTEP_MEMORY" not in os.environ:
        sys.exit(f"This is an adapter, which Lockstep starts. Try: lockstep {command} {sys.argv[0]}")


def converse(ready: Message, answer: Callable[[Message], Message]) -> None:
    """Answers Lockstep until it closes the channel."""
    encode, decode = json.JSONEncoder().encode, json.JSONDecoder().decode

    def send(message: Message) -> None:
        rest = f"{encode(message)}\n".encode()
        while rest:
            rest = rest[os.write(_CHANNEL, rest) :]

    os.set_inheritable(_CHANNEL, False)
    send(ready)
    with open(_CHANNEL, "rb") as lines:
        for line in lines:
            message = decode(line.decode())
            send({"id": message["id"], **answer(message)})
