"""The shape of each value in a run of statements, and which values share memory."""

from lockstep_kit.program import Program, Step

import numpy as np

Shape = tuple[int, ...]


def _shape_of(step: Step, operands: list[Shape]) -> Shape:
    first = operands[0]
    if step.kind == "map":
        return np.broadcast_shapes(*operands)
    if step.kind == "gather":
        return operands[1]
    if step.kind == "reduce":
        reduced = range(len(first)) if step.axis is None else [step.axis]
        kept = tuple(1 if axis in reduced else extent for axis, extent in enumerate(first))
        return kept if step.keepdims else tuple(n for axis, n in enumerate(first) if axis not in reduced)
    if step.slices:
        return tuple(
            len(range(extent)[slice(*ends)]) for extent, ends in zip(first, step.slices, strict=True)
        )
    return tuple(first[axis] for axis in step.axes) if step.axes else first


def shapes_of(program: Program) -> list[Shape]:
    shapes = [given.place.shape for given in program.inputs]
    for step in program.steps:
        shapes.append(_shape_of(step, [shapes[n] for n in step.operands]))
    return shapes


def bases_of(program: Program) -> list[int]:
    """For each value, the first value that has the same memory."""
    bases = [program.buffer_of(n) for n in range(len(program.inputs))]
    for step in program.steps:
        bases.append(bases[step.operands[0]] if step.kind == "view" or step.writes else len(bases))
    return bases
