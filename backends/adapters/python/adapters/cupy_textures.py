"""CuPy's texture and surface objects. Its users read them in raw kernels, and so does this."""

from typing import Any

from lockstep_kit import Array, Program, Table, Unsupported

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

    def __init__(self, values: Array, lanes: int, described: dict[str, Any]) -> None:
        self.lanes, self.described = lanes, described
        *outer, self.width = self.described["shape"]
        self.depth, self.height = [0, 0, *outer][-2:]
        self.rows = values.reshape(*outer, -1).copy()
        bits = [8 * values.itemsize if lane < lanes else 0 for lane in range(4)]
        self.format = texture.ChannelFormatDescriptor(*bits, "iuf".index(values.dtype.kind))
        self.memory: Any = None

    def unit(self, attribute: str) -> int:
        texel: int = self.lanes * self.rows.itemsize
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

    def make_object(self, operation: str) -> Any:
        if "beyond" in self.described:  # which only a surface has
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
        flags = GATHERED if operation == "sample_corners" else 0
        return texture.TextureObject(
            self.in_linear_memory() if is_linear else self.in_an_array(flags), sampler
        )

    def run(self, operation: str, kernel: Any, count: int, arrays: list[Any]) -> Any:
        """The last of the arrays is the output."""
        table = self.make_object(operation)
        kernel((-(-count // BLOCK),), (BLOCK,), (cupy.int64(count), table, *arrays))
        if operation == "surface_write":
            self.memory.copy_to(arrays[-1].reshape(self.rows.shape))
        runtime.deviceSynchronize()  # before the object goes
        return arrays[-1]


def _code(program: Program) -> str:
    table, *others = program.inputs
    step, described = program.last_step, table.texture or table.surface or {}
    memory, rank = described["memory"], len(described["shape"])
    if memory == "mipmapped" or (memory == "layered" and rank == 2):
        raise Unsupported("CuPy has no mipmaps, and cannot fill a layered array of one dimension")
    if any(step.kind != "lane" for step in program.steps[:-1]) or any(one.form != "array" for one in others):
        raise Unsupported("the adapter for CuPy takes coordinates from arrays only")
    lanes = program.outputs[0].place.lanes
    vector = f"{VECTORS[step.type]}{lanes}"
    geometry = {"linear": "1Dfetch", "layered": f"{rank - 1}DLayered"}.get(memory, f"{rank}D")
    function = next(iter(TABLE.values()))[step.operation].format(geometry)
    given = [f"in{n}[i]" for n in range(rank)] + (
        [str(step.lane)] if step.operation == "sample_corners" else []
    )
    if table.surface:
        given = [
            f"(int)sizeof({vector}) * {given[0]}",
            *given[1:],
            f"cudaBoundaryMode{described['beyond'].title()}",
        ]
    if step.operation == "surface_write":
        statement = f"{function}(((const {vector}*)in{rank})[i], table, {', '.join(given)});"
    else:
        statement = f"out[i] = {function}<{vector}>(table, {', '.join(given)});"
    arrays = "".join(f"const {C_TYPES[one.type]}* in{n}, " for n, one in enumerate(others))
    return f"""extern "C" __global__ void program(
            long long n, unsigned long long table, {arrays}{vector}* out) {{
          const int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < n) {statement}
        }}"""


def source(program: Program) -> list[str]:
    return [f"program = xp.RawKernel('''{_code(program)}''', 'program')"]
