"""Lockstep's side of docs/protocol.md, for runs that a test writes out itself."""

import itertools
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

KITS = Path(__file__).resolve().parents[2] / "backends/adapters/python"
DTYPES = {"bool": "?", "u8": "u1", "i32": "i4", "i64": "i8", "f32": "f4"}
GUARD = 256
POISON = 0xA5


def kind_of(values):
    return next(kind for kind, dtype in DTYPES.items() if values.dtype == dtype)


def shape_of(kind, keys, operands):
    first = operands[0]
    if kind == "map":
        return np.broadcast_shapes(*(one.shape for one in operands))
    if kind == "reduce":
        return np.zeros_like(first).sum(keys.get("axis"), keepdims=bool(keys.get("keepdims"))).shape
    if kind == "view" and "axes" in keys:
        return first.transpose(keys["axes"]).shape
    if kind == "view":
        return first[tuple(map(slice, keys["start"], keys["stop"], keys["step"]))].shape
    return operands[1].shape if kind == "gather" else first.shape


class Run:
    """Each method that adds a value returns its number. Inputs come first."""

    def __init__(self, **keys):
        self.message = {"inputs": [], "steps": [], "outputs": [], "count": 0, "guard": GUARD, **keys}
        self.memory = bytearray([POISON] * GUARD)
        self.shapes = []

    def buffer(self, values):
        place = {"type": kind_of(values), "offset": len(self.memory), "length": values.size}
        self.memory += values.tobytes() + bytes([POISON] * (GUARD + -values.nbytes % GUARD))
        return place

    def add(self, group, value):
        self.message[group].append(value)
        self.shapes.append(value.get("shape", ()))
        return len(self.message["inputs"]) + len(self.message["steps"]) - 1

    def view(self, buffer, shape, strides, first=0, **keys):
        view = {"first": first, "shape": shape, "strides": strides}
        return self.add("inputs", {"form": "array", **buffer, **view, **keys})

    def array(self, values, **keys):
        strides = [int(np.prod(values.shape[axis + 1 :])) for axis in range(values.ndim)]
        return self.view(self.buffer(values), values.shape, strides, **keys)

    def constant(self, form, value):
        bits = f"0x{value.tobytes()[::-1].hex()}"
        return self.add("inputs", {"form": form, "type": kind_of(value), "value": str(value), "bits": bits})

    def step(self, kind, operation, result, *operands, **keys):
        step = {"kind": kind, "operation": operation, "type": result, "operands": operands}
        if not self.message.get("statements"):
            return self.add("steps", step | keys)
        shape = shape_of(kind, keys, [np.empty(self.shapes[n]) for n in operands])
        number = self.add("steps", step | keys | ({} if kind == "map" else {"shape": shape}))
        self.shapes[number] = shape
        return number

    def slice(self, result, value, *slices):
        ends = {end: [getattr(one, end) for one in slices] for end in ("start", "stop", "step")}
        return self.step("view", "slice", result, value, **ends)

    def output(self, value, kind, shape):
        place = self.buffer(np.full(shape, 77, DTYPES[kind]))
        self.message["outputs"].append({**place, "from": value, "shape": shape})
        self.message["count"] = self.message["outputs"][0]["length"]

    def values(self, place):
        return np.frombuffer(self.memory, DTYPES[place["type"]], place["length"], place["offset"])


class Adapter:
    """A context manager for one adapter's process, in its CPU mode unless LOCKSTEP_DEVICE says otherwise."""

    def __init__(self, file, *arguments):
        self.folder = tempfile.TemporaryDirectory()
        self.memory = Path(self.folder.name) / "memory"
        self.memory.touch()
        self.numbers = itertools.count(1)
        path = os.pathsep.join(filter(None, [str(KITS), os.environ.get("PYTHONPATH")]))
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.process = subprocess.Popen(
                ["sh", "-c", 'exec "$@" 3<&0 </dev/null', "sh", sys.executable, "-B", file, *arguments],
                stdin=theirs,
                env={
                    "LOCKSTEP_DEVICE": "cpu",
                    **os.environ,
                    "LOCKSTEP_MEMORY": self.memory,
                    "PYTHONPATH": path,
                },
            )
            self.channel = ours.makefile("rw")
        self.ready = json.loads(self.channel.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()
        self.process.wait()
        self.folder.cleanup()

    def ask(self, run, kind="run", **keys):
        """Leaves the run's memory as the adapter left it."""
        with self.memory.open("r+b") as file:
            file.write(run.memory)
            size = max(file.seek(0, os.SEEK_END), 1 << 20)
            file.truncate(size)
        number = next(self.numbers)
        message = {"kind": kind, "id": number, "program": number, "size": size, **run.message, **keys}
        print(json.dumps(message), file=self.channel, flush=True)
        answer = json.loads(self.channel.readline())
        run.memory[:] = self.memory.read_bytes()[: len(run.memory)]
        return answer

    def reproduce(self, run, *probes, **keys):
        """Runs the stand-alone program, with no kit on its path. A probe is an array, a place and a value."""
        probes = [
            {**array, "place": place, "name": "x", "expected": str(value), "accepted": [[bits, bits]]}
            for array, place, value in probes
            for bits in [f"0x{value.tobytes()[::-1].hex()}"]
        ]
        demand = {"probes": probes, "minds_errors": False, "error": "", "seconds": 300} | keys
        answer = self.ask(run, "reproduce", **demand)
        assert answer["kind"] == "done", answer
        file = self.memory.with_name("repro.py")
        file.write_text(answer["source"])
        return subprocess.run([sys.executable, "-B", file], capture_output=True, text=True)
