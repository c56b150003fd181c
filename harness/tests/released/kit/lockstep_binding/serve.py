"""The adapter's side of docs/binding-protocol.md."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from lockstep_binding import process
from lockstep_binding.binding import Binding, Verbs
from lockstep_binding.calls import Verb, perform
from lockstep_binding.channel import Memory, Message, converse, introduction, require_lockstep
from lockstep_binding.values import read_argument, read_layout


def _readers(memory: Memory) -> dict[str, Verb]:
    """For the parameters that are not simply a key of the call."""

    def host(call: Message) -> memoryview:
        return memory.view[call["offset"] :][: call.get("bytes")]

    return {
        "size": itemgetter("bytes"),
        "source": itemgetter("from"),
        "host": host,
        "image": lambda call: bytes(host(call)),
        "text": lambda call: bytes(host(call)),
        "layout": lambda call: read_layout(call["layout"]),
        "arguments": lambda call: [read_argument(given) for given in call["arguments"]],
    }


def _verbs_of(binding: Binding, memory: Memory) -> dict[str, Verb]:
    special = _readers(memory)

    def verb(method: Callable[..., Any], declared: Callable[..., Any]) -> Verb:
        parameters = declared.__code__.co_varnames[1 : declared.__code__.co_argcount]
        readers = [special.get(parameter, itemgetter(parameter)) for parameter in parameters]
        return lambda call: method(*[read(call) for read in readers])

    return {
        name: verb(getattr(binding, name), declared)
        for name, declared in vars(Verbs).items()
        if not name.startswith("_") and getattr(type(binding), name) is not declared
    }


def serve(binding: Binding) -> None:
    """Answers Lockstep until it closes the channel."""
    require_lockstep("run 'runtime/*' --binding")
    memory = Memory()

    def answer(call: Message) -> Message:
        memory.follow(call.get("size", 0))
        return perform(verbs, call, binding.translate)

    verbs = _verbs_of(binding, memory) | {
        "probe": process.probe,
        "fork": process.fork,
        "threads": lambda call: process.threads(call["calls"], answer),
    }
    ready = introduction(binding.name, binding.version, dict(binding.versions))
    converse({**ready, "role": "binding", "verbs": list(verbs), "features": list(binding.features)}, answer)
