"""Saves each process from compiling its library's Python again, and from running bytecode that is stale."""

import os
import sys
import zlib
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import Any

_size_and_time = SourceFileLoader.path_stats


def _changed_since_compiled(path: str) -> bool:
    """An installer replaces a module and its bytecode together, in any order."""
    if "-packages/" in path or path.startswith(f"{sys.base_prefix}/lib"):
        return False
    bytecode = Path(cache_from_source(path))
    return bytecode.exists() and Path(path).stat().st_ctime_ns >= bytecode.stat().st_ctime_ns


def _stats(loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
    """Python goes by a source's size and its time in seconds, and an edit can keep both."""
    if sys.pycache_prefix is not None:  # Other copies of the source may share that folder.
        source = loader.get_data(path)
        return {"mtime": zlib.crc32(source), "size": len(source)}
    stats = _size_and_time(loader, path)
    return {**stats, "size": -1} if _changed_since_compiled(path) else stats


def keep() -> None:
    """Container images often hold no bytecode, and forbid writing any. NumPy's stands for all."""
    cache, numpy = os.environ.get("LOCKSTEP_CACHE"), find_spec("numpy")
    if cache and numpy and numpy.cached and not Path(numpy.cached).exists():
        sys.pycache_prefix = str(Path(cache) / "bytecode")
        sys.dont_write_bytecode = False
    if cache is not None:
        SourceFileLoader.path_stats = _stats  # type: ignore[assignment,method-assign]
