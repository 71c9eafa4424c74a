"""The beta and Student's t distributions, here because SciPy is too slow to import."""

from functools import lru_cache
from math import exp, lgamma, log, log1p, sqrt

_TINY = 1e-300


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function."""
    if not 0 < x < 1:
        return float(x >= 1)
    front = _beta_density(x, a, b) * x * (1 - x)
    # The fraction converges quickly only on the near side of the mean.
    if x < (a + 1) / (a + b + 2):
        return front / (a * _continued_fraction(x, a, b))
    return 1 - front / (b * _continued_fraction(1 - x, b, a))


@lru_cache(maxsize=4096)
def beta_quantile(share: float, a: float, b: float) -> float:
    """Newton's method, which falls back on bisection whenever a step leaves the bracket."""
    low, high, x = 0.0, 1.0, a / (a + b)
    for _ in range(200):
        excess = beta_cdf(x, a, b) - share
        if abs(excess) <= 1e-10 * min(share, 1 - share):
            break
        low, high = (low, x) if excess > 0 else (x, high)
        following = x - excess / max(_beta_density(x, a, b), _TINY)
        if not low < following < high:
            following = (low + high) / 2
        if following in (low, high):
            break
        x = following
    return x


def t_p_value(t: float, freedom: float) -> float:
    """The two-sided tail of Student's t."""
    return beta_cdf(freedom / (freedom + t * t), freedom / 2, 0.5)


def t_critical(alpha: float, freedom: float) -> float:
    """The t whose two-sided tail is `alpha`."""
    x = beta_quantile(alpha, freedom / 2, 0.5)
    return sqrt(freedom * (1 - x) / x)


def _beta_density(x: float, a: float, b: float) -> float:
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + (a - 1) * log(x) + (b - 1) * log1p(-x))


def _continued_fraction(x: float, a: float, b: float) -> float:
    """1 + d1 / (1 + d2 / (1 + ...)) for the incomplete beta function, by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        lower = 1 / (1 + term * lower or _TINY)
        upper = 1 + term / upper or _TINY
        value *= upper * lower
        if step % 2 and abs(upper * lower - 1) < 1e-14:
            break
    return value
