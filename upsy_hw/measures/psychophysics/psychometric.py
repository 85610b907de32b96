"""The psychometric function, P(right) = l + (1 − l − r)·Φ((stimulus − bias) / σ).

With few trials its likelihood has several peaks, so many climbs start from a grid. They are made
together, as rows of one array, and so are those that trace each parameter's profile likelihood.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import chdtri, ndtr, xlogy

from upsy_hw.measures.estimate import (
    Floats,
    Indices,
    Mask,
    Outcomes,
    UnsupportedError,
    estimate,
)
from upsy_hw.measures.intervals import ALPHA, widened

NAMES = ("bias", "sigma", "lapse_left", "lapse_right")
BIAS, LOG_SIGMA, LEFT, RIGHT = range(4)
MIN_LEVELS = 4
MAX_LEVELS = 500
"""Past so many distinct stimuli, neighbours are merged."""

_GRID_LEVELS = 24
_MAX_SPANS = 20
"""How far bias and σ are searched, in spans of the stimuli."""
_SLACK, _SMALL_SAMPLE_ITEMS = 1.25, 25
"""The χ² cut-off is multiplied by the first plus the second over the number of items. As it is,
it covers about 92% with high lapses, since σ and the lapses can stand in for each other."""
_LADDER = 0.5 ** np.arange(8, -1, -1)
_TINY = 1e-12


def p_right(stimulus: Any, bias: Any, sigma: Any, lapse_left: Any, lapse_right: Any) -> Floats:
    p: Floats = lapse_left + (1 - lapse_left - lapse_right) * ndtr((stimulus - bias) / sigma)
    return p


class ChoicesByStimulus(NamedTuple):
    """Its methods take rows of bias, log σ and the two lapses."""

    stimulus: Floats
    right: Floats
    left: Floats

    @classmethod
    def of(cls, stimulus: Floats, chose_right: Mask) -> Self:
        levels, level = np.unique(stimulus, return_inverse=True)
        right = np.bincount(level, chose_right, len(levels)).astype(float)
        return cls(levels, right, np.bincount(level) - right).merged(MAX_LEVELS)

    def merged(self, most: int) -> Self:
        if len(self.stimulus) <= most:
            return self
        part, given = np.arange(len(self.stimulus)) * most // len(self.stimulus), self.given
        each = (self.stimulus * given, self.right, self.left)
        stimulus, right, left = (np.bincount(part, own).astype(float) for own in each)
        return type(self)(stimulus / (right + left), right, left)

    @property
    def given(self) -> Floats:
        return self.right + self.left

    def log_likelihood(self, rows: Floats) -> Floats:
        bias, log_sigma, left, right = np.moveaxis(rows, -1, 0)[..., None]
        p = p_right(self.stimulus, bias, np.exp(log_sigma), left, right).clip(_TINY, 1 - _TINY)
        total: Floats = np.log(p) @ self.right + np.log1p(-p) @ self.left
        return total

    def box(self) -> tuple[Floats, Floats]:
        """The least σ makes a step between any two stimuli."""
        first, last = self.stimulus[[0, -1]]
        reach = _MAX_SPANS * (last - first)
        least = max(np.diff(self.stimulus).min() / 16, 1e-7 * reach)
        return (
            np.array([first - reach, np.log(least), 0, 0]),
            np.array([last + reach, np.log(reach), 1, 1]),
        )

    def grid(self) -> Floats:
        """By bias and σ. P is linear in the lapses, so least squares places those."""
        stimulus, right, left = self.merged(_GRID_LEVELS)
        biases = np.interp(np.arange(2 * len(stimulus) - 1) / 2, range(len(stimulus)), stimulus)
        spread = np.linspace(np.log(np.diff(stimulus).min() / 3), np.log(np.ptp(stimulus)), 9)
        bias, log_sigma = np.meshgrid(biases, np.r_[self.box()[0][LOG_SIGMA], spread])
        rise = ndtr((stimulus - bias[..., None]) / np.exp(log_sigma[..., None]))
        weights = (right + left) / (right + left).sum()
        share, mean_rise = right / (right + left), rise @ weights
        centred = rise - mean_rise[..., None]
        height = centred @ (weights * share) / (centred**2 @ weights + _TINY)
        floor = share @ weights - height * mean_rise
        lapses = np.clip([floor, 1 - floor - height], 0.002, 0.998)
        return np.stack([bias, log_sigma, *lapses], axis=-1)

    def slopes(self, rows: Floats) -> tuple[Floats, Floats]:
        """P at each stimulus, and its derivative by each parameter."""
        bias, log_sigma, left, right = rows.T[..., None]
        sigma, height = np.exp(log_sigma), 1 - left - right
        z = (self.stimulus - bias) / sigma
        rise, fall = ndtr(z), np.exp(z * z / -2) * (height / -np.sqrt(2 * np.pi))
        p = (left + height * rise).clip(_TINY, 1 - _TINY)
        return p, np.stack([fall / sigma, fall * z, 1 - rise, -rise], axis=1)

    def climb(self, rows: Floats, held: Mask, tolerance: float) -> tuple[Floats, Floats]:
        """Each row's peak and its log-likelihood, by Levenberg and Marquardt's method."""
        low, high = self.box()
        rows = rows.copy()
        level, damping = self.log_likelihood(rows), np.full(len(rows), 0.01)
        going, unit = np.arange(len(rows)), np.eye(4)
        # A parameter on which nothing depends must not be sent far by rounding.
        ridge = 1e-3 * np.array([np.ptp(self.stimulus) ** -2.0, 1, 1, 1])
        for _ in range(60):
            now = rows[going]
            p, slopes = self.slopes(now)
            up, down = self.right / p, self.left / (1 - p)
            gradient = (slopes @ (up - down)[..., None])[..., 0]
            # The lesser of the expected and the observed curvature, as each can be far too great.
            curvature = np.minimum(self.given / (p * (1 - p)), up / p + down / (1 - p))
            stuck = held[going] | np.where(gradient < 0, now <= low, now >= high)
            slopes[stuck], gradient[stuck] = 0, 0
            matrix = (slopes * curvature[:, None]) @ slopes.swapaxes(1, 2)
            matrix += unit * (matrix + ridge) * damping[going, None, None]
            step = np.linalg.solve(matrix, gradient[..., None])[..., 0]
            trial = (now + step).clip(low, high)
            reached = self.log_likelihood(trial)
            better = reached > level[going]
            rows[going[better]], level[going[better]] = trial[better], reached[better]
            damping[going] = np.maximum(damping[going] * np.where(better, 0.3, 10), 1e-6)
            if not len(going := going[(step * gradient).sum(axis=1) > tolerance]):
                break
        return rows, level


@dataclass(frozen=True)
class PsychometricFit:
    choices: ChoicesByStimulus
    best: Floats
    peak: float
    """The log-likelihood."""
    is_step: bool
    """A step fits as well as any slope, so σ is only bounded from above."""
    starts: Floats
    """Good rows of many shapes, from which the profiles are climbed."""

    @classmethod
    def of(cls, choices: ChoicesByStimulus) -> Self:
        if len(choices.stimulus) < MIN_LEVELS:
            raise UnsupportedError(
                f"a fit takes left or right choices at {MIN_LEVELS} signed stimuli or more, and "
                f"these have {len(choices.stimulus)}"
            )
        grid = choices.grid()
        surface = choices.merged(4 * _GRID_LEVELS).log_likelihood(grid)
        by_sigma = grid[range(len(grid)), surface.argmax(axis=1)]
        by_bias = grid[surface.argmax(axis=0), range(grid.shape[1])]
        held = np.zeros(by_sigma.shape, bool)
        held[0, LOG_SIGMA] = True
        rows, levels = choices.climb(by_sigma, held, 1e-7)
        is_step = levels[0] > levels.max() - 0.01
        top = 0 if is_step else levels.argmax()
        starts = np.vstack([rows, by_sigma, by_bias])
        fit = cls(choices, rows[top], float(levels[top]), bool(is_step), starts)
        fit._check()
        return fit

    def _check(self) -> None:
        stimulus, right, left = self.choices
        sides = np.array([right.sum(), left.sum()])
        if not sides.all():
            raise UnsupportedError(f"every choice was {'right' if sides[0] else 'left'}")
        if 2 * (self.peak - xlogy(sides, sides / sides.sum()).sum()) < chdtri(3, ALPHA):
            raise UnsupportedError("the choices are not shown to depend on the stimulus")
        if self.best[LEFT] + self.best[RIGHT] > 1:
            raise UnsupportedError(
                "choices to the right get rarer as the stimulus rises; check its sign"
            )
        if not stimulus[0] <= self.best[BIAS] <= stimulus[-1]:
            raise UnsupportedError("the curve's middle lies beyond the stimuli; give stronger ones")

    @property
    def values(self) -> Floats:
        """In the order of `NAMES`."""
        return _in_own_units(self.best)

    def margins(self, stimulus: Floats, chose_right: Mask, subject: Indices) -> Floats:
        """How far each profile falls to its interval's ends: further where subjects differ."""
        margin = chdtri(1, ALPHA) / 2 * (_SLACK + _SMALL_SAMPLE_ITEMS / len(stimulus))
        if subject[0] == subject[-1]:
            return np.full(4, margin)
        right = chose_right.astype(float)
        each = ChoicesByStimulus(stimulus, right, 1 - right)
        (p,), (slopes,) = each.slopes(self.best[None])
        variance = np.maximum(p * (1 - p), 1 / len(p))
        pulls = slopes * (right - p) / variance
        influences = np.linalg.pinv(slopes / variance @ slopes.T) @ pulls
        return widened(margin, influences, subject)

    def intervals(self, margins: Floats) -> Floats:
        """Rows of each parameter's lower and upper ends. An end that the data leave open is ±∞."""
        which = np.tile(np.arange(4), 2)
        centre, edge = self.best[which], np.concatenate(self.choices.box())
        # The bias gets rungs within the stimuli's span, and one at the far edge of the search.
        span = np.ptp(self.choices.stimulus)
        reach = np.where(which == BIAS, np.sign(edge - centre) * span, edge - centre)
        rungs = np.column_stack([centre, centre[:, None] + reach[:, None] * _LADDER, edge])
        floors, starts, ends = self.peak - margins[which], self.starts, np.arange(8)
        for _ in range(2):
            found, levels = self._profiles(which, rungs, starts)
            inside = levels >= floors[:, None]
            inside[:, 0] = True
            last = inside.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)
            two = np.column_stack([last, np.minimum(last + 1, inside.shape[1] - 1)])
            (near, far), (above, below) = (own[ends[:, None], two].T for own in (rungs, levels))
            rungs, starts = np.linspace(near, far, 5, axis=1), np.vstack(found[ends[:, None], two])
        # The root of the fall from the peak is nearly straight.
        above, floors, below = np.sqrt(np.maximum(self.peak - np.array([above, floors, below]), 0))
        share = np.clip((floors - above) / np.maximum(below - above, _TINY), 0, 1)
        low, high = _in_own_units((near + share * (far - near)).reshape(2, 4))
        is_open = (near == edge).reshape(2, 4)
        low[:2] = np.where(is_open[0, :2], (-np.inf, 0), low[:2])
        high[:2] = np.where(is_open[1, :2], np.inf, high[:2])
        return np.array([low, high])

    def _profiles(self, which: Indices, rungs: Floats, starts: Floats) -> tuple[Floats, Floats]:
        """The best rows and their log-likelihoods, with one parameter held at each rung."""
        held = np.repeat(np.eye(4, dtype=bool)[which], rungs.shape[1], axis=0)
        options = np.where(held[:, None], rungs.reshape(-1, 1, 1), starts)
        likeliest = self.choices.merged(_GRID_LEVELS).log_likelihood(options).argmax(axis=1)
        rows, levels = self.choices.climb(options[range(len(held)), likeliest], held, 3e-3)
        return rows.reshape(*rungs.shape, 4), levels.reshape(rungs.shape)


def _in_own_units(rows: Floats) -> Floats:
    own = rows.copy()
    own[..., LOG_SIGMA] = np.exp(rows[..., LOG_SIGMA])
    return own


def fit_psychometric(stimulus: Floats, chose_right: Mask, subject: Indices) -> Outcomes:
    """A subject's items must be together."""
    fit = PsychometricFit.of(ChoicesByStimulus.of(stimulus, chose_right))
    lows, highs = fit.intervals(fit.margins(stimulus, chose_right, subject))
    found: Outcomes = {
        name: estimate(value, (low, high), "maximum likelihood, profile interval")
        if np.isfinite(high - low)
        else "the choices do not level off within these stimuli; give more items or stronger ones"
        for name, value, low, high in zip(NAMES, fit.values, lows, highs, strict=True)
    }
    if fit.is_step and np.isfinite(highs[LOG_SIGMA]):
        found["sigma"] = (
            f"the choices change sides in one step, so σ is only known to be below "
            f"{highs[LOG_SIGMA]:.3g}; give more items or weaker stimuli"
        )
    return found
