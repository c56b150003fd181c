"""NumPy, on the CPU. It shares no code with Lockstep's oracles, so it is a check on them too."""

from typing import Any

from lockstep_kit import INTEGERS, NUMBERS, UNSIGNED, Alone, calls, serve

import numpy as np

from common import ALONG, NUMPY_TABLE, UFUNC_AT, LikeNumPy, merged, type_names


class NumPy(LikeNumPy):
    name = dialect = expectations = "numpy"
    version = np.__version__
    imports = "import numpy as xp"
    types = type_names("xp")
    boxed = "{T}({value})"
    alone = Alone()
    spellings = merged(
        NUMPY_TABLE,
        UFUNC_AT,
        {NUMBERS: calls("xp.", "cummin=minimum.accumulate cummax=maximum.accumulate", ALONG)},
        # For a signed type, bitwise_count is documented to count the bits of the absolute value.
        {
            INTEGERS: {"byteswap": "{a}.byteswap()"},
            UNSIGNED: {"popcount": "xp.bitwise_count({a}).astype({T})"},
        },
    )

    def join(self, arrays: list[Any]) -> Any:
        return np.concatenate(arrays)


serve(NumPy())
