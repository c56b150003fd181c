"""Spells a view of a flat buffer as a user would: with slices, a transposition, flips and a broadcast."""

from lockstep_kit.program import Place


def _slice(start: int, count: int, step: int) -> str:
    return f"{start}:{start + (count - 1) * step + 1}" + ("" if step == 1 else f":{step}")


def spell_view(buffer: str, place: Place, shape: tuple[int, ...], flip: str, broadcast: str) -> str:
    """If the elements have lanes, those are the last axis of the buffer and of the view."""
    lanes = () if place.lanes == 1 else (place.lanes,)
    if not place.strides or 0 in shape:
        return buffer if len(shape) < 2 and not place.strides else f"{buffer}[:n].reshape({shape + lanes})"
    lowest = place.lowest(shape)
    steps = [abs(stride) for stride in place.strides]
    # The axes along which the view moves, the longest step first.
    moving = sorted(
        (axis for axis, step in enumerate(steps) if step and shape[axis] > 1), key=lambda axis: -steps[axis]
    )
    extents = tuple(extent if axis in moving else 1 for axis, extent in enumerate(shape))
    if len(moving) == 2:
        outer, inner = moving
        end = lowest + shape[outer] * steps[outer]
        rows = f"{buffer}[{lowest}:{end}].reshape({(shape[outer], steps[outer], *lanes)})"
        text = f"{rows}[:, {_slice(0, shape[inner], steps[inner])}]" + (".swapaxes(0, 1)" if outer else "")
    else:
        text = f"{buffer}[{_slice(lowest, max(extents), steps[moving[0]] if moving else 1)}]"
        text += f".reshape({extents + lanes})" if len(shape) > 1 else ""
    for axis in moving:
        text = flip.format(value=text, axis=axis) if place.strides[axis] < 0 else text
    return text if extents == shape else broadcast.format(value=text, shape=shape + lanes)
