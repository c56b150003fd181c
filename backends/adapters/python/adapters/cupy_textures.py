"""CuPy's texture and surface objects. Its users read them in raw kernels, and so does this."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from lockstep_kit import Array, Input, Program, Table, Unsupported

import cupy
from cupy.cuda import runtime, texture

C_TYPES = {
    "i8": "signed char",
    "i16": "short",
    "i32": "int",
    "u8": "unsigned char",
    "u16": "unsigned short",
    "u32": "unsigned",
    "f32": "float",
}
VECTORS = {
    "i8": "char",
    "i16": "short",
    "i32": "int",
    "u8": "uchar",
    "u16": "ushort",
    "u32": "uint",
    "f32": "float",
}
TABLE: Table = {
    tuple(VECTORS): {
        "sample": "tex{}",
        "sample_corners": "tex{}gather",
        "surface_read": "surf{}read",
        "surface_write": "surf{}write",
    }
}

ADDRESS_MODES = ("wrap", "clamp", "mirror", "border")  # in the order of CUDA's numbers
LAYERED, SURFACE, GATHERED = 1, 2, 8  # an array's flags
BLOCK = 256


def is_for(program: Program) -> bool:
    return any(given.texture or given.surface for given in program.inputs)


class Texels:
    """A table, which goes to the card once it is known how it will be read."""

    def __init__(self, given: Input, values: Array) -> None:
        self.given = given
        self.described: dict[str, Any] = given.texture or given.surface or {}
        *outer, self.width = self.described["shape"]
        self.depth, self.height = [0, 0, *outer][-2:]
        self.rows = values.reshape(*outer, -1).copy()
        bits = [8 * values.itemsize if lane < given.place.lanes else 0 for lane in range(4)]
        self.format = texture.ChannelFormatDescriptor(*bits, "iuf".index(given.type[0]))
        self.memory: Any = None

    def unit(self, attribute: str) -> int:
        texel: int = self.given.place.lanes * self.rows.itemsize
        return texel if self.described["misaligned"] else int(cupy.cuda.Device().attributes[attribute])

    def in_linear_memory(self) -> Any:
        rows = self.rows.view("u1").reshape(max(self.height, 1), -1)
        alignment = cupy.cuda.Device().attributes["TexturePitchAlignment"]
        pitch = -(-rows.shape[1] // alignment) * alignment + self.described["row_padding"] * self.unit(
            "TexturePitchAlignment"
        )
        lead = self.described["lead"] * self.unit("TextureAlignment")
        self.memory = cupy.zeros(lead + len(rows) * pitch, "u1")[lead:]
        self.memory.reshape(-1, pitch)[:, : rows.shape[1]] = cupy.asarray(rows)
        if self.described["memory"] == "linear":
            return texture.ResourceDescriptor(
                runtime.cudaResourceTypeLinear, arr=self.memory, chDesc=self.format, sizeInBytes=rows.size
            )
        return texture.ResourceDescriptor(
            runtime.cudaResourceTypePitch2D,
            arr=self.memory,
            chDesc=self.format,
            width=self.width,
            height=len(rows),
            pitchInBytes=pitch,
        )

    def in_an_array(self, flags: int) -> Any:
        layered = LAYERED if self.described["memory"] == "layered" else 0
        self.memory = texture.CUDAarray(self.format, self.width, self.height, self.depth, flags | layered)
        self.memory.copy_from(self.rows)
        return texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=self.memory)

    def make_object(self, gathers: bool) -> Any:
        if self.given.surface:
            return texture.SurfaceObject(self.in_an_array(SURFACE))
        described = self.described
        is_linear = described["memory"] in ("linear", "pitched")
        sampler = texture.TextureDescriptor(
            [ADDRESS_MODES.index(mode) for mode in described["address"]],
            int(described["filters"]),
            int(described["normalized"]),
            int(described["srgb"]),
            described["border"],
            int(described["normalized_coordinates"]),
        )
        return texture.TextureObject(
            self.in_linear_memory() if is_linear else self.in_an_array(GATHERED if gathers else 0), sampler
        )


@cache
def _kernel(code: str) -> Any:
    return cupy.RawKernel(code, "program")


def _code(program: Program) -> str:
    table, *others = program.inputs
    root, described = program.last_step, table.texture or table.surface or {}
    memory, rank = described["memory"], len(described["shape"])
    if memory == "mipmapped" or (memory == "layered" and rank == 2):
        raise Unsupported("CuPy has no mipmaps, and cannot fill a layered array of one dimension")
    if any(step.kind != "lane" for step in program.steps[:-1]) or any(one.form != "array" for one in others):
        raise Unsupported("the adapter for CuPy takes coordinates from arrays only")
    lanes = program.outputs[0].place.lanes
    vector = f"{VECTORS[root.type]}{lanes}"
    geometry = {"linear": "1Dfetch", "layered": f"{rank - 1}DLayered"}.get(memory, f"{rank}D")
    function = next(iter(TABLE.values()))[root.operation].format(geometry)
    given = [f"in{n}[i]" for n in range(rank)] + (
        [str(root.lane)] if root.operation == "sample_corners" else []
    )
    if table.surface:
        given = [
            f"(int)sizeof({vector}) * {given[0]}",
            *given[1:],
            f"cudaBoundaryMode{described['beyond'].title()}",
        ]
    if root.operation == "surface_write":
        statement = f"{function}(((const {vector}*)in{rank})[i], table, {', '.join(given)});"
    else:
        statement = f"out[i] = {function}<{vector}>(table, {', '.join(given)});"
    arrays = "".join(f"const {C_TYPES[one.type]}* in{n}, " for n, one in enumerate(others))
    return f"""extern "C" __global__ void program(
            long long n, unsigned long long table, {arrays}{vector}* out) {{
          const int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) {statement}
        }}"""


def build(program: Program) -> Callable[..., Any]:
    kernel: Callable[..., Any] = _kernel(_code(program))
    return kernel


def run(kernel: Callable[..., Any], program: Program, arguments: list[Any], out: Any) -> Any:
    texels, *arrays = arguments
    operation = program.last_step.operation
    table = texels.make_object(operation == "sample_corners")
    kernel((-(-program.count // BLOCK),), (BLOCK,), (cupy.int64(program.count), table, *arrays, out))
    if operation == "surface_write":
        texels.memory.copy_to(out.reshape(texels.rows.shape))
    runtime.deviceSynchronize()  # before the object goes
    return out


def spell_build(program: Program) -> list[str]:
    """A stand-alone program gets `Texels` and `run` as they stand here, and plain records for the kit's."""
    return [
        "from collections.abc import Callable",
        "from types import SimpleNamespace as Record",
        "from typing import Any",
        "import cupy",
        "from cupy.cuda import runtime, texture",
        "Array = Input = Program = Any",
        f"ADDRESS_MODES = {ADDRESS_MODES}",
        f"LAYERED, SURFACE, GATHERED, BLOCK = {LAYERED}, {SURFACE}, {GATHERED}, {BLOCK}",
        f"\n\n{inspect.getsource(Texels)}\n\n{inspect.getsource(run)}\n",
        f"program = cupy.RawKernel('''{_code(program)}''', 'program')",
    ]


def spell_texels(given: Input, array: str) -> str:
    fields = f"texture={given.texture}, surface={given.surface}, type={given.type!r}"
    return f"Texels(Record({fields}, place=Record(lanes={given.place.lanes})), {array})"


def spell_run(program: Program, arguments: list[str], out: str) -> str:
    asked = f"Record(count={program.count}, last_step=Record(operation={program.last_step.operation!r}))"
    return f"results = [run(program, {asked}, [{', '.join(arguments)}], {out})]"
