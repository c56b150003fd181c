"""Saves each process from compiling its library's Python again."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path


def keep() -> None:
    """Container images often hold no bytecode, and forbid writing any. NumPy's stands for all."""
    cache, numpy = os.environ.get("LOCKSTEP_CACHE"), find_spec("numpy")
    if cache and numpy and numpy.cached and not Path(numpy.cached).exists():
        sys.pycache_prefix = str(Path(cache) / "bytecode")
        sys.dont_write_bytecode = False
