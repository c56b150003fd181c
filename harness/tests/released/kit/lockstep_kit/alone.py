"""How a library's stand-alone programs are spelled. docs/repro.md describes each field."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lockstep_kit.program import FP8

HELD_AS_BITS = ("bf16", *FP8)


@dataclass(frozen=True)
class Alone:
    """In source, what an adapter's methods of the same names do. The defaults are NumPy's."""

    setup: str = ""
    upload: str = "{array}"
    scalar: str = "{array}[()]"
    download: str = "{result}"
    compile: str = ""
    launch: str = ""
    types: Mapping[str, str] = field(default_factory=dict)  # of arrays, where those are not the adapter's

    def spell(self, pattern: str, array: str, kind: str, types: Mapping[str, str], value: str = "") -> str:
        view = f".view({(self.types or types)[kind]})" if kind in HELD_AS_BITS else ""
        return pattern.format(array=array, view=view, value=value)
