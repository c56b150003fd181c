"""Reductions and scans in Triton. As in its tutorials, one program takes a line, a block at a time."""

from lockstep_kit import FLOATS, NUMBERS, SIGNED, KernelAdapter, Program, Table, Unsupported

BLOCK = 1024

# What each does with a block `x`.
TABLE: Table = {
    NUMBERS: {
        "sum": "tl.sum(x)",
        "amin": "tl.min(x)",
        "amax": "tl.max(x)",
        "argmin": "tl.min(x, 0, return_indices=True)",
        "argmax": "tl.max(x, 0, return_indices=True)",
        "cumsum": "tl.cumsum(x)",
        "cumprod": "tl.cumprod(x)",
    },
}
# The interpreter would call these functions of ours for one element at a time, which takes minutes a case.
COMPILED_ONLY: Table = {
    NUMBERS: {"prod": "tl.reduce(x, 0, mul)"},
    ("u32", "u64"): {"cumcompose": "tl.associative_scan(x, 0, compose)"},
}

HELPERS = """
@triton.jit
def add(a, b):
    return a + b
@triton.jit
def mul(a, b):
    return a * b
@triton.jit
def compose(a, b):
    half: tl.constexpr = a.dtype.primitive_bitwidth // 2
    m = b >> half
    return (a >> half) * m << half | (a * m + b) << half >> half
"""

START = f"""\
@triton.jit(do_not_specialize=['n', 'length', 'apart', 'width'])
def program({{parameters}}, length, apart, step):
    line = tl.program_id(0){{wide}}
    total = tl.full((), {{identity}}, {{T}})
    best = tl.full((), 0, tl.int64)
    for start in range(0, length, {BLOCK}):
        k = start + tl.arange(0, {BLOCK}){{wide}}
        i = line * apart + k * step
        inside = k < length
        {{body}}
        x = tl.where(inside, {{value}}, tl.full((), {{identity}}, {{T}}))
"""
REDUCE = """\
        total = {combine}(total, {block}).to({T})
    tl.store(out0 + line, total)"""
FIND = """\
        found, at = {block}
        best = tl.where(found {beats} total, start + at, best)
        total = tl.where(found {beats} total, found, total).to({T})
    tl.store(out0 + line, best)"""
SCAN = f"""\
        x = {{combine}}(total, {{block}}).to({{T}})
        tl.store(out0 + i, x, mask=inside)
        total = tl.sum(tl.where(k == start + {BLOCK - 1}, x, 0)).to({{T}})"""


# What joins each block's result to the total so far.
COMBINES = {
    "sum": "add",
    "cumsum": "add",
    "prod": "mul",
    "cumprod": "mul",
    "cumcompose": "compose",
    "amin": "tl.minimum",
    "argmin": "tl.minimum",
    "amax": "tl.maximum",
    "argmax": "tl.maximum",
}
BEATS = {"argmin": "<", "argmax": ">"}


def _identity(combine: str, kind: str) -> int | str:
    width = int(kind.lstrip("iubf"))
    top = 2 ** (width - (kind in SIGNED))
    identities: dict[str, int | str] = {
        "add": 0,
        "mul": 1,
        "compose": 2 ** (width // 2),
        "tl.minimum": "float('inf')" if kind in FLOATS else top - 1,
        "tl.maximum": "-float('inf')" if kind in FLOATS else -top if kind in SIGNED else 0,
    }
    return identities[combine]


def source(adapter: KernelAdapter, program: Program) -> list[str]:
    last = program.last_step
    operation, kind = last.operation, program.operand_type(last)
    if (operation, kind) not in adapter.table:
        raise Unsupported(f"Triton has no {operation} for {kind}")
    parameters, lines, names = adapter.parts(program)
    ending = SCAN if last.kind == "scan" else FIND if operation in BEATS else REDUCE
    kernel = (START + ending).format(
        parameters="{parameters}",
        body="{body}",
        wide=".to(tl.int64)" if program.is_huge else "",
        T=adapter.types[kind],
        identity=_identity(COMBINES[operation], kind),
        value=names[last.operands[0]],
        block=adapter.table[operation, kind],
        combine=COMBINES[operation],
        beats=BEATS.get(operation),
    )
    return adapter.fill(kernel, parameters, lines)


def lines_of(program: Program) -> tuple[int, int, int, int]:
    """Their number, and the kernel's `length`, `apart` and `step`."""
    if program.last_step.axis is None:
        return 1, program.count, 0, 1
    height, width = program.shape
    return (width, height, 1, width) if program.last_step.axis == 0 else (height, width, width, 1)
