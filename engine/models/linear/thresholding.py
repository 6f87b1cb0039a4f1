"""The inner loop of gradient descent under an L1 penalty, which has no closed form."""

from engine.arrays import Floats
from engine.compiled import kernel


@kernel(fastmath={"reassoc", "contract"})
def iterate(update: Floats, pull: Floats, threshold: float, steps: int, weights: Floats, moved: Floats) -> bool:
    """Repeat w ← soft threshold(update · w + pull) in place. True once more steps would change nothing."""
    for _ in range(steps):
        for i in range(len(weights)):
            total = pull[i]
            for j in range(len(weights)):
                total += update[i, j] * weights[j]
            moved[i] = total - min(max(total, -threshold), threshold)
        change = largest = 0.0
        for i in range(len(weights)):
            change, largest = max(change, abs(moved[i] - weights[i])), max(largest, abs(moved[i]))
            weights[i] = moved[i]
        if change <= 1e-15 * largest or largest > 1e150:
            return True
    return False
