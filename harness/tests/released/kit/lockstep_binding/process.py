"""The verbs that set a case up inside the process."""

import ctypes
import os
import signal
import threading
from collections.abc import Callable
from functools import cache

from lockstep_binding.channel import Message


@cache
def _probe() -> Callable[[bytes], int]:
    function = ctypes.CDLL(os.environ["LOCKSTEP_PROBE"]).lockstep_probe
    function.argtypes, function.restype = [ctypes.c_char_p], ctypes.c_longlong
    return function


def probe(call: Message) -> int:
    return _probe()(call["request"].encode())


def fork(_: Message) -> None:
    """Only the child returns."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status < 0:
            if -status != signal.SIGKILL:
                signal.signal(-status, signal.SIG_DFL)
            signal.raise_signal(-status)
        os._exit(abs(status))


def threads(lists: list[list[Message]], answer: Callable[[Message], Message]) -> list[list[Message]]:
    answers: list[list[Message]] = [[] for _ in lists]
    start = threading.Barrier(len(lists) + 1)

    def work(calls: list[Message], into: list[Message]) -> None:
        start.wait()
        into.extend({"id": call.get("id", 0), **answer(call)} for call in calls)

    workers = [threading.Thread(target=work, args=pair) for pair in zip(lists, answers, strict=True)]
    try:
        for worker in workers:
            worker.start()
    except RuntimeError:
        start.abort()  # or those that did start would wait for ever
        raise
    start.wait()
    for worker in workers:
        worker.join()
    return answers
