"""The few statistics that evals and canaries rest on."""

from math import comb, lgamma, log, pi, sqrt

Z_95 = 1.959964


def wilson(hits: int, n: int) -> tuple[float, float]:
    """A 95% interval for a share. Unlike the normal one, it holds up for small samples and for shares near 0 or 1."""
    centre, spread = hits + Z_95**2 / 2, Z_95 * sqrt(hits * (n - hits) / n + Z_95**2 / 4)
    return max(0.0, (centre - spread) / (n + Z_95**2)), min(1.0, (centre + spread) / (n + Z_95**2))


def sign_test(worse: int, better: int) -> float:
    """How often chance alone would tip this many of the changed cases, or more, to the worse side. For one look."""
    n = worse + better
    return sum(comb(n, k) for k in range(worse, n + 1)) / (1 << n)


# Each function below gives the log of a ratio whose top is a beta mixture and whose bottom is the best fit in which
# the candidate is no worse. If it is no worse, the ratio stays under a martingale with mean 1. So by Ville's
# inequality the chance that it *ever* reaches 1/a is at most a, however often one looks.


def evidence_from_split(bad: int, n: int, stable_bad: int, stable_n: int) -> float:
    """That the candidate goes wrong more often, when each side has its own tasks."""
    if bad * stable_n <= stable_bad * n:
        return 0.0
    pooled, total = bad + stable_bad, n + stable_n
    best_fit = pooled * log(pooled / total) + (total - pooled) * log(1 - pooled / total)
    return _mixture(bad, n) + _mixture(stable_bad, stable_n) - best_fit


def evidence_from_pairs(worse: int, better: int) -> float:
    """The same when both sides ran the same tasks. Only those on which they differ say anything."""
    return _mixture(worse, worse + better) + (worse + better) * log(2) if worse > better else 0.0


def _mixture(hits: int, n: int) -> float:
    return lgamma(hits + 0.5) + lgamma(n - hits + 0.5) - lgamma(n + 1) - log(pi)
