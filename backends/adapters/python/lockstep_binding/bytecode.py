"""Saves each process from compiling its library's Python again, and from running bytecode that is stale."""

import os
import sys
import zlib
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_by_time = SourceFileLoader.path_stats


def _by_contents(loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
    """Python goes by a source's size and its time in seconds, and an edit can keep both.

    The bytecode beside an installed module is left to its installer, which replaces the two together.
    """
    if sys.pycache_prefix is None and ("-packages/" in path or path.startswith(f"{sys.base_prefix}/lib")):
        return _by_time(loader, path)
    source = loader.get_data(path)
    return {"mtime": zlib.crc32(source), "size": len(source)}


def keep() -> None:
    """Container images often hold no bytecode, and forbid writing any. NumPy's stands for all."""
    cache, numpy = os.environ.get("LOCKSTEP_CACHE"), find_spec("numpy")
    if cache and numpy and numpy.cached and not Path(numpy.cached).exists():
        sys.pycache_prefix = str(Path(cache) / "bytecode")
        sys.dont_write_bytecode = False
    if cache is not None:
        SourceFileLoader.path_stats = _by_contents  # type: ignore[assignment,method-assign]
