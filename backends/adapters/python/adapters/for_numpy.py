"""NumPy, on the CPU. It shares no code with Lockstep's oracles, so it is a check on them too."""

from typing import Any

from lockstep_binding.versions import release_of, require_supported
from lockstep_kit import INTEGERS, NUMBERS, UNSIGNED, calls, serve

import numpy as np

from common import ALONG, BOOL, IN_PLACE, NUMPY_TABLE, ROUNDED_INTEGERS, LikeNumPy, merged, type_names


class NumPy(LikeNumPy):
    name = dialect = expectations = "numpy"
    version = np.__version__
    imports = "import numpy as xp"
    types = type_names("xp")
    boxed = "{T}({value})"
    spellings = merged(
        NUMPY_TABLE,
        IN_PLACE,
        ROUNDED_INTEGERS if release_of(version) >= (2, 1) else {},
        {BOOL + NUMBERS: calls("xp.", "cummin=minimum.accumulate cummax=maximum.accumulate", ALONG)},
        # For a signed type, bitwise_count is documented to count the bits of the absolute value.
        {
            INTEGERS: {"byteswap": "{a}.byteswap()"},
            UNSIGNED: {"popcount": "xp.bitwise_count({a}).astype({T})"},
        },
    )

    def strided(self, buffer: Any, first: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        return np.lib.stride_tricks.as_strided(
            buffer[first:], shape, [buffer.itemsize * by for by in strides]
        )

    def join(self, arrays: list[Any]) -> Any:
        return np.concatenate(arrays)


require_supported("NumPy", NumPy.version)
serve(NumPy())
