"""The share of the learning rate that each step takes."""

import numpy as np

_WARM_UP = 0.05

Corners = list[tuple[float, float]]


def cycle(total: int) -> Corners:
    """Up for a twentieth of the steps, and then down to zero."""
    return [(-1, 0), (_WARM_UP * total - 1, 1), (_WARM_UP * total, 1), (total, 0)]


def stretched(corners: Corners, step: int, total: int) -> Corners:
    """The cycle of a run that has taken `step` steps, and is now to end at `total`.

    The rate goes on falling from where it is. If it has reached zero, the further steps get a smaller cycle.
    """
    end = corners[-1][0]
    if total == end or total <= step:
        return corners
    if step >= end:
        peak = rate_factor("cycle", cycle(total), step)
        return [(step + place, factor * peak) for place, factor in cycle(total - step)]
    top = min(max(step, corners[-2][0]), total - 1)
    return [*(corner for corner in corners if corner[0] < top), (top, rate_factor("cycle", corners, top)), (total, 0)]


def rate_factor(schedule: str, corners: Corners, step: float) -> float:
    if schedule == "cycle":
        places, factors = zip(*corners, strict=True)
        return float(np.interp(step, places, factors))
    return 0.999**step if schedule == "decay" else 1.0
