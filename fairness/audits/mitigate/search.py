"""Decides which candidates to fit and in what order, within the budget."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from fairness.audits.mitigate.fitting import Fit, Fitter, Recipe
from fairness.audits.mitigate.reduction import why_no_reduction
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.audits.mitigate.trial import REFIT
from fairness.core.logs import log_step
from fairness.core.wording import counted, listed
from fairness.stats.estimate import FloatArray

OUT_OF_FITS = "max_fits left no room for it"
# A strength of 1 makes the outcome independent of the group. A model with proxies often needs more than that.
_STRENGTHS = (0.5, 1.0, 1.5, 2.0)
_BOUNDS = (0.01, 0.05)
# The greedy search draws on this many features with the best gains alone, and as many of the closest proxies. Of two
# proxies that stand in for each other, neither shows a gain alone.
_POOL, _MAX_DROPPED = 4, 5
# The share of the remaining fits that single features may take, so that some are left for the greedy search.
_SHARE_OF_SINGLES = 0.7

FitAll = Callable[[Sequence[Recipe], float], list[Fit]]
"""Fits recipes, none of them after a deadline in seconds since the epoch."""
Steer = Callable[[FloatArray], tuple[float, float]]
"""Returns the unfairness and the AUC of scores of the choosing rows, at the current favourable rate."""


def fit_here(fitter: Fitter, recipes: Sequence[Recipe], deadline: float) -> list[Fit]:
    """Fits the recipes one after another in this process."""
    fits = []
    for recipe in recipes:
        log_step(f"Fitting the candidate: {recipe.name}")
        fits.append(fitter.attempt(recipe, deadline))
    return fits


@dataclass
class Search:
    """One search. It looks at no row of the reporting part.

    Attributes:
        hidden: The inputs that are a sensitive variable, which no candidate gets.
        proxies: The other inputs, those most associated with the group first.
        fits: Every recipe so far, also those that failed or were not tried.
    """

    settings: MitigateSettings
    fitter: Fitter
    fit_all: FitAll
    steer: Steer
    hidden: tuple[str, ...]
    proxies: Sequence[str]
    fits: list[Fit] = field(default_factory=list)
    _started: int = 0
    _deadline: float = math.inf

    def run(self, methods: Collection[str]) -> list[Fit]:
        """Returns the fits. The first is the current model, refitted on the same rows as the others."""
        deadline = time.time() + 60 * self.settings.max_minutes
        self._try([Recipe(REFIT, REFIT)], "the current model again")
        self._deadline = deadline
        recipes = [self._without(())] if self.hidden else []
        if "reweigh" in methods:
            recipes += [Recipe(f"reweigh {strength:g}", "reweigh", self.hidden, strength) for strength in _STRENGTHS]
        self._try(recipes)
        if "drop_features" in methods:
            self._drop_features(reserved=len(_BOUNDS) * ("reduction" in methods))
        if "reduction" in methods:
            recipes = [Recipe(f"reduction {bound:g}", "reduction", self.hidden, bound) for bound in _BOUNDS]
            if reason := why_no_reduction(self.settings.metric, self.fitter.weight):
                self.fits.append(Fit(Recipe("reduction", "reduction", self.hidden), failure=reason, was_tried=False))
            else:
                self._try(recipes)
        return self.fits

    def _drop_features(self, reserved: int) -> None:
        """Drops each feature alone, and then adds one at a time to the best set so far."""
        if len(self.proxies) < 2:
            return
        left = self.settings.max_fits - self._started
        most = max(1, math.ceil(_SHARE_OF_SINGLES * (left - reserved)))
        ranked = self._ranked(self._try([self._without((name,)) for name in self.proxies], most=most))
        pool = dict.fromkeys([*(fit.recipe.dropped[-1] for fit in ranked[:_POOL]), *self.proxies[:_POOL]])
        for _ in range(1, min(_MAX_DROPPED, len(self.proxies) - 1)):
            if not ranked:
                return
            dropped = ranked[0].recipe.dropped[len(self.hidden) :]
            ranked = self._ranked(self._try([self._without((*dropped, name)) for name in pool if name not in dropped]))

    def _ranked(self, fits: Sequence[Fit]) -> list[Fit]:
        """Returns the fits whose loss on the choosing rows is within `max_loss`, the fairest first."""
        baseline = self.fits[0]
        least = self.steer(baseline.scores[0])[1] - self.settings.max_loss if baseline.scores else 0
        judged = [(*self.steer(fit.scores[0]), place) for place, fit in enumerate(fits) if fit.scores]
        return [fits[place] for unfairness, auc, place in sorted(judged) if auc >= least and math.isfinite(unfairness)]

    def _without(self, names: tuple[str, ...]) -> Recipe:
        """Returns the recipe that drops these features beside the hidden ones."""
        dropped = (*self.hidden, *names)
        return Recipe(f"without {listed(dropped, most=len(dropped))}", "drop_features", dropped)

    def _try(self, recipes: Sequence[Recipe], what: str = "", most: float = math.inf) -> list[Fit]:
        """Fits as many of the recipes as the budget allows, and records all of them."""
        count = int(min(len(recipes), self.settings.max_fits - self._started, most))
        fits = []
        if count:
            log_step(f"Fitting {what or counted(count, 'candidate')}, after {counted(self._started, 'fit')}")
            fits = self.fit_all(recipes[:count], self._deadline)
        self._started += count
        fits += [Fit(recipe, failure=OUT_OF_FITS, was_tried=False) for recipe in recipes[count:]]
        self.fits += fits
        return fits
