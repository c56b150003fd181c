"""The shape of each value in a run of statements, and which values share memory."""

from lockstep_kit.program import Program

import numpy as np

Shape = tuple[int, ...]


def shapes_of(program: Program) -> list[Shape]:
    shapes = [given.place.shape for given in program.inputs]
    for step in program.steps:
        operands = (shapes[n] for n in step.operands)
        shapes.append(np.broadcast_shapes(*operands) if step.shape is None else step.shape)
    return shapes


def bases_of(program: Program) -> list[int]:
    """For each value, the first value that has the same memory."""
    bases = [program.buffer_of(n) for n in range(len(program.inputs))]
    for step in program.steps:
        bases.append(bases[step.operands[0]] if step.kind == "view" or step.writes else len(bases))
    return bases
