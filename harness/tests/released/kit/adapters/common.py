"""Spellings that several libraries share."""

from lockstep_kit import FLOATS, INTEGERS, NUMBERS, TYPES, Adapter, Table, calls

TWO = "{a}, {b}"
ALONG = "{a}, {axis}"

COMPARISONS = {
    "eq": "{a} == {b}",
    "ne": "{a} != {b}",
    "lt": "{a} < {b}",
    "le": "{a} <= {b}",
    "gt": "{a} > {b}",
    "ge": "{a} >= {b}",
}
ARITHMETIC = {"add": "{a} + {b}", "sub": "{a} - {b}", "mul": "{a} * {b}", "neg": "-{a}"}
PYTHON_DIVISION = {"div_floor": "{a} // {b}", "mod_floor": "{a} % {b}"}
BITS = {
    "and": "{a} & {b}",
    "or": "{a} | {b}",
    "xor": "{a} ^ {b}",
    "not": "~{a}",
    "shl": "{a} << {b}",
    "shr": "{a} >> {b}",
}


WORDS = ("i32", "i64", "u32", "u64")


def atomic_calls(prefix: str, names: str, operands: str) -> dict[str, str]:
    """One function serves for the table afterwards and for what each element found."""
    rows = calls(prefix, names, operands)
    return {kind + name: spelling for name, spelling in rows.items() for kind in ("atomic_", "fetch_")}


def type_names(module: str, **others: str) -> dict[str, str]:
    """As NumPy names them. `others` adds to them or replaces them."""
    words = {"i": "int", "u": "uint", "f": "float"}
    plain = {kind: words[kind[0]] + kind[1:] for kind in (*INTEGERS, "f16", "f32", "f64")}
    return {kind: f"{module}.{name}" for kind, name in (plain | {"bool": "bool_"} | others).items()}


def merged(*tables: Table) -> Table:
    whole: dict[tuple[str, ...], dict[str, str]] = {}
    for table in tables:
        for kinds, rows in table.items():
            whole.setdefault(kinds, {}).update(rows)
    return whole


# For NumPy and its look-alikes, imported as xp.
NUMPY_TABLE: Table = {
    TYPES: {"cast": "{a}.astype({T})", "gather": "{a}[{b}]"},
    ("bool",): calls("xp.", "any all", ALONG),
    NUMBERS: {
        **calls("xp.", "sum prod cumsum cumprod", ALONG + ", dtype={T}"),
        **calls("xp.", "amin amax argmin argmax", ALONG),
        **ARITHMETIC,
        **COMPARISONS,
        **PYTHON_DIVISION,
        **calls("xp.", "abs sign"),
        **calls("xp.", "rem_trunc=fmod min=minimum max=maximum", TWO),
        "pow": "{a} ** {b}",
    },
    INTEGERS: {
        **BITS,
        "gcd": "xp.gcd({A}, {B})",
        "clip": "xp.clip({A}, {b}, {c})",
        "select": "xp.where({A}, {b}, {c})",
    },
    FLOATS: {
        **calls("xp.", "rcp=reciprocal sqrt cbrt floor ceil trunc rint isnan isinf isfinite signbit"),
        **calls("xp.", "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh"),
        **calls("xp.", "asin=arcsin acos=arccos atan=arctan asinh=arcsinh acosh=arccosh atanh=arctanh"),
        **calls("xp.", "fmin fmax copysign nextafter hypot atan2=arctan2 ldexp", TWO),
        "div": "{a} / {b}",
        "frexp_fraction": "xp.frexp({a})[0]",
        "modf_fraction": "xp.modf({a})[0]",
    },
}
# These change their table, so each is paired with it.
UFUNC_AT: Table = {
    TYPES: {"scatter": "({a}.__setitem__({b}, {c}), {a})[1]"},
    NUMBERS: {
        f"atomic_{name}": f"(xp.{ufunc}.at({{a}}, {{b}}, {{c}}), {{a}})[1]"
        for name, ufunc in {"add": "add", "min": "minimum", "max": "maximum"}.items()
    },
    INTEGERS: {
        f"atomic_{name}": f"(xp.{ufunc}.at({{a}}, {{b}}, {{c}}), {{a}})[1]"
        for name, ufunc in {
            "sub": "subtract",
            "and": "bitwise_and",
            "or": "bitwise_or",
            "xor": "bitwise_xor",
        }.items()
    },
}
SCIPY_SPECIAL = "erf erfc erfinv normcdf=ndtr normcdfinv=ndtri tgamma=gamma lgamma=gammaln"

# Of the two halves of an integer, the upper is m and the lower c in the map from x to m * x + c.
COMPOSE = """
def compose(a, b):
    half = a.dtype.itemsize * 4
    m, low = b >> half, (1 << half) - 1
    return (a >> half) * m << half | (a * m + b) & low
"""


class LikeNumPy(Adapter):
    index = "(xp.arange(n, dtype=xp.int64) * {step} + {start}).astype({T})"
    flip = "xp.flip({value}, {axis})"
    broadcast = "xp.broadcast_to({value}, {shape})"
    stack = "xp.stack([{values}], -1)"
    byte_view = "{value}.view({T})"
    assign = "{out}[...] = {value}"
    into = calls("xp.", "xor=bitwise_xor sub=subtract", TWO + ", out={out}")
