"""A whole adapter. NumPy stands in for your library; docs/adapters.md goes through it."""

from typing import Any

from lockstep_kit import INTEGERS, NUMBERS, TYPES, WIDE, Adapter, Array, calls, serve

import numpy as mylib


class MyLib(Adapter):
    name = "mylib"
    version = mylib.__version__
    gpu = False
    dialect = "numpy"  # a shipped one, or the path of your own

    # Each program becomes a Python function, spelled from these.
    imports = "import numpy as mylib"
    types = {"bool": "mylib.bool_", "i32": "mylib.int32", "u8": "mylib.uint8", "f32": "mylib.float32"}
    index = "(mylib.arange(n) * {step} + {start}).astype({T})"
    spellings = {
        TYPES: {"cast": "{a}.astype({T})"},
        NUMBERS: {"add": "{a} + {b}", "sub": "{a} - {b}", "neg": "-{a}", "lt": "{a} < {b}"},
        INTEGERS: {"div_floor": "{a} // {b}", "mod_floor": "{a} % {b}", "shl": "{a} << {b}"},
        WIDE: {"div": "{a} / {b}", **calls("mylib.", "sqrt ceil exp atan=arctan")},
    }

    def upload(self, array: Array, kind: str) -> Any:
        return mylib.array(array)  # a copy, in the library's own memory

    def download(self, result: Any) -> Array:
        return mylib.asarray(result)  # as a NumPy array


serve(MyLib())
