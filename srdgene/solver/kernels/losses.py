"""The losses of a margin r, written once for scalars in kernels and for NumPy arrays.

The smoothed ramp is T = phi - psi, where phi is the Huberised hinge and psi(r) = phi(r + 1).
A label's margin is y f(x). A number's is 1 - |y - f(x)|, so that T is the squared error up to a
residual of 1, and constant from 2.
"""

from typing import Any

from numba.extending import register_jitable

from srdgene.solver.kernels import OPTIONS

# What `y` holds: labels of -1 and +1, numbers, or 1 for an event and 0 for a censored time.
SIGNS, NUMBERS, EVENTS = 0, 1, 2


@register_jitable(**OPTIONS)
def margin(y: Any, score: Any, kind: int) -> Any:
    """The margin, and its derivative in the score."""
    if kind == SIGNS:
        return y * score, y
    return 1.0 - abs(y - score), 2.0 * (y > score) - 1.0


@register_jitable(**OPTIONS)
def _positive_part(x: Any) -> Any:
    return 0.5 * (x + abs(x))  # no branch, so loops over it vectorise


@register_jitable(**OPTIONS)
def huber(r: Any, delta: float) -> Any:
    """phi: 0 above 1, quadratic over a zone of width `delta`, then linear with slope -2."""
    shortfall = _positive_part(1.0 - r)
    straight = _positive_part(shortfall - delta)
    return (shortfall - straight) ** 2 / delta + 2.0 * straight


@register_jitable(**OPTIONS)
def huber_slope(r: Any, delta: float) -> Any:
    return 2.0 / delta * (_positive_part(1.0 - delta - r) - _positive_part(1.0 - r))


@register_jitable(**OPTIONS)
def huber_curvature(r: Any, delta: float) -> Any:
    return 2.0 / delta * ((r < 1.0) & (r >= 1.0 - delta))


@register_jitable(**OPTIONS)
def value(r: Any, ramp: float, delta: float) -> Any:
    """T where `ramp` is 1, phi where it is 0."""
    return huber(r, delta) - ramp * huber(r + 1.0, 1.0)


@register_jitable(**OPTIONS)
def slope(r: Any, ramp: float, delta: float) -> Any:
    return huber_slope(r, delta) - ramp * huber_slope(r + 1.0, 1.0)


@register_jitable(**OPTIONS)
def curvature(r: Any, ramp: float, delta: float) -> Any:
    return huber_curvature(r, delta) - ramp * huber_curvature(r + 1.0, 1.0)
