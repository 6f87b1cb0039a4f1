"""What a script must define because scikit-learn has nothing like it."""

from engine.data.feature import MISSING_LEVEL
from engine.models.sklearn_source import Call

INDICATORS = f'''
def indicators(X):
    """One for each level but the first. An unseen level gives NaN, which becomes the training mean."""
    matches = [X[[name]].fillna({MISSING_LEVEL!r}).to_numpy(object) == LEVELS[name] for name in X]
    return np.hstack([np.where(each.any(axis=1, keepdims=True), each[:, 1:], np.nan) for each in matches])
'''

WAVES = '''
def waves(X, harmonics):
    """A sine and a cosine for each harmonic of a phase that runs from 0 to 1."""
    angles = 2 * np.pi * np.asarray(X, float) * np.arange(1, harmonics + 1)
    return np.nan_to_num(np.hstack([np.sin(angles), np.cos(angles)]).round(12))
'''

LOCAL_BASIS = '''
class LocalBasis(TransformerMixin, BaseEstimator):
    """Functions of each column, with knots at even quantiles of its distinct values."""

    def __init__(self, functions, count):
        self.functions, self.count = functions, count

    def fit(self, X, y=None):
        self.values_ = [np.unique(x) for x in np.asarray(X, float).T]
        return self

    def transform(self, X):
        shares, columns = np.linspace(0, 1, self.count + 1), zip(np.asarray(X, float).T, self.values_)
        return np.hstack([self.functions(x, np.quantile(seen, shares), len(seen)) for x, seen in columns])
'''

BUMPS = '''\
def bumps(x, knots, distinct):
    """A Gaussian in each gap between knots, wider where the knots outnumber the values."""
    gaps = np.diff(knots)
    widths = np.maximum(gaps, gaps.mean() / 2) * max(len(gaps) / (distinct - 1), 1)
    return np.exp(-0.5 * ((x[:, None] - knots[:-1] - gaps / 2) / widths) ** 2)
'''

SPLINES = '''\
def splines(x, knots, distinct):
    """For each knot but the first, the natural cubic spline that is 1 there and 0 at the others."""
    spline = CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural")
    inside = np.clip(x, knots[0], knots[-1])
    return spline(inside) + (x - inside)[:, None] * spline(inside, 1)
'''


def levels(seen: dict[str, list[str]]) -> str:
    entries = tuple(f"{name!r}: {values!r}" for name, values in seen.items())
    return f"LEVELS = {Call('', entries, '{}').source()}"
