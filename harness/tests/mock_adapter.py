"""An adapter for i32 arithmetic that misbehaves to order.

Each argument is a mistake, made at the start or on `sub`; `mistake@operation` makes it on another. With
`once`, only the first run of `sub` in this folder has them. MOCK_SICK_CARD keeps them to one card.

With `context` it makes one on its card as it starts, and with `late-context` at its first run.
"""

import ctypes
import errno
import functools
import json
import os
import random
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

OPERATIONS = {"add": lambda a, b: a + b, "sub": lambda a, b: a - b, "xor": lambda a, b: a ^ b}
MISTAKES = sys.argv[1:]
CARD = os.environ.get("CUDA_VISIBLE_DEVICES", "")


def send(**message):
    os.write(3, json.dumps(message).encode() + b"\n")


def hang():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "60"]) if "has-a-child" in MISTAKES else None
    Path("hung").write_text(f"{os.getpid()} {child.pid if child else ''}")
    time.sleep(60)


def is_spent():
    if "once" not in MISTAKES:
        return False
    spent = Path("spent").exists()
    Path("spent").touch()
    return spent


def meet():
    """Waits until every card has got this far, which they can only do side by side."""
    Path(f"here-{CARD}").touch()
    while len(list(Path().glob("here-*"))) < len(os.environ["SIMULATED_CARDS"].split(",")):
        time.sleep(0.01)


def make_context():
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    return driver.cuInit(0) or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)


@functools.cache
def start_late():
    """What goes wrong. A stranger may get to the simulated card first."""
    lock = Path(os.environ["SIMULATED_LOCKS"], CARD)
    if "is-robbed" in MISTAKES:
        stranger = subprocess.Popen(
            ["flock", lock, "sh", "-c", "echo; sleep 60"], stdout=subprocess.PIPE, start_new_session=True
        )
        stranger.stdout.readline()
    if "is-robbed-briefly" in MISTAKES and not Path("robbed").exists():
        Path("robbed").touch()
        return "CUDA-capable device(s) is/are busy or unavailable"
    return make_context() and "there is no GPU"


def spoil(value, a, b, makes):
    fits = -(2**31) <= value < 2**31
    wrong = (
        (makes("negative-a") and a < 0 and fits)
        or (makes("seven") and a == 7 and fits)
        or (makes("overflow") and not fits)
        or (makes("seldom") and random.random() < 0.002)
        or (makes("often") and random.random() < 0.6)
        or (makes("multiple") and a % 251 == 7)
        or (makes("rare") and (a, b) == (123456, 654321))
    )
    far = makes("by-far") or (makes("by-far-if-overflow") and not fits)
    return (value + wrong * (12345 if far else 1) + 2**31) % 2**32 - 2**31


def run(message, memory):
    if "late-context" in MISTAKES and start_late():
        return {"kind": "error", "message": start_late()}
    if message["kind"] == "reproduce":
        return {"kind": "done", "suffix": ".py", "comment": "#", "source": "raise SystemExit(1)\n"}
    steps = message.get("steps", [])
    if len(steps) != 1 or steps[0]["operation"] not in OPERATIONS:
        return {"kind": "error" if "strict" in MISTAKES else "unsupported", "message": "unknown"}
    name, count = steps[0]["operation"], message["count"]

    spent = name == "sub" and is_spent()
    spared = not CARD.startswith(os.environ.get("MOCK_SICK_CARD", ""), len("GPU-")) and CARD

    def makes(mistake):
        named = f"{mistake}@{name}" in MISTAKES or (name == "sub" and mistake in MISTAKES)
        return named and not spent and not spared

    if spent and "then-hangs" in MISTAKES and not Path("hung").exists():
        hang()
    if makes("is-killed"):
        os.kill(os.getpid(), signal.SIGKILL)
    if makes("has-no-room"):
        return {"kind": "error", "message": f"OSError: {os.strerror(errno.ENOSPC)}"}
    if makes("dawdles"):
        time.sleep(10)
    if makes("meets"):
        meet()
    if makes("dies"):
        print("last words", file=sys.stderr, flush=True)
        os.abort()
    if makes("hangs"):
        hang()
    if makes("junk"):
        os.write(3, b"Loading kernels...\n")
    if makes("endless-line"):
        while True:
            os.write(3, b"x" * 65536)
    if makes("raises") or makes("fatal"):
        return {"kind": "error", "message": f"Oops at {os.getpid()}\nin detail", "fatal": makes("fatal")}
    for code in (700, 719):
        if makes(f"code-{code}"):
            return {"kind": "error", "message": f"failed with error {code}"}
    if makes("lacks"):
        return {"kind": "unsupported", "message": "not today"}
    operands = [
        struct.unpack(f"<{count}i", os.pread(memory, 4 * count, x["offset"])) for x in message["inputs"]
    ]
    values = [spoil(OPERATIONS[name](a, b), a, b, makes) for a, b in zip(*operands, strict=True)]
    values = [] if makes("unwritten") else values + [0] * 100 * makes("strays")
    os.pwrite(memory, struct.pack(f"<{len(values)}i", *values), message["outputs"][0]["offset"])
    if makes("changes-input") or makes("writes-before-input"):
        os.pwrite(memory, b"oops", message["inputs"][1]["offset"] - 4 * makes("writes-before-input"))
    with Path("runs").open("a") as log:
        print(os.getpid(), name, count, CARD, file=log)
    output = {"type": "i64" if makes("wrong-type") else "i32", "count": count + makes("wrong-size")}
    return {"kind": "done", "outputs": [output], "id": message["id"] + makes("wrong-id")}


def main():
    if "no-library" in MISTAKES:
        __import__("a_missing_library")
    if "never-ready" in MISTAKES:
        print("waiting for a licence", flush=True)
        hang()
    ready = {"protocol": 1, "name": "mock", "version": "1.2.3", "gpu": False, "dialect": "exact"}
    ready |= {"types": ["i32"], "forms": ["array"], "operations": {name: ["i32"] for name in OPERATIONS}}
    for key, _, value in (mistake.partition("=") for mistake in MISTAKES if "=" in mistake):
        ready[key] = json.loads(value) if value[0] in "0123456789t" and value.count(".") < 2 else value
    if "context" in MISTAKES and make_context():
        raise RuntimeError("there is no GPU")
    if "reproduces" in MISTAKES:
        ready["features"] = ["reproduce"]
    if "typo" in MISTAKES:
        ready["operations"]["mull"] = ["i32"]
    send(kind="ready", **ready)
    memory = os.open(os.environ["LOCKSTEP_MEMORY"], os.O_RDWR)
    for line in os.fdopen(3, closefd=False):
        if "noisy" in MISTAKES:
            print("noise " * 20000, flush=True)
            print('{"kind": "done"}', file=sys.stderr, flush=True)
        message = json.loads(line)
        send(**{"id": message["id"], **run(message, memory)})
    if "lingers" in MISTAKES:
        hang()


main()
