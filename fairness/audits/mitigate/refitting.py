"""Sets up the fits of a search from its sample, and runs them on the engine that read the table."""

from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import pandas as pd

from fairness.audits.assess.interface import AuditRows
from fairness.audits.mitigate.estimator import Estimator
from fairness.audits.mitigate.fitting import Fit, Fitter
from fairness.audits.mitigate.measuring import rate
from fairness.audits.mitigate.sampling import Drawn
from fairness.audits.mitigate.search import Search, fit_here
from fairness.audits.mitigate.sensitive_inputs import by_association
from fairness.audits.mitigate.settings import MitigateSettings
from fairness.audits.mitigate.trial import Candidate, Goal
from fairness.engines.local.table import LocalTable
from fairness.scoring.models.calling import transformer_output_form
from fairness.scoring.models.features import FeatureLayout
from fairness.scoring.models.outputs import map_probabilities
from fairness.scoring.request import Request
from fairness.stats.estimate import FloatArray


@dataclass(frozen=True)
class Refitting:
    """A model that can be fitted again, with its sample. `hidden` are the inputs that are a sensitive variable."""

    estimator: Estimator
    layout: FeatureLayout
    rows: AuditRows
    drawn: Drawn
    hidden: tuple[str, ...]
    settings: MitigateSettings

    @property
    def fitter(self) -> Fitter:
        """All that a fit needs."""
        part, classes, cutoff = self.drawn.parts[0], self.estimator.classes, self.rows.cutoff
        events = self.settings.events or self.settings.response_levels[:1]
        request = Request(("event",), tuple(events), "classification", ())
        return Fitter(
            template=self.estimator.template,
            classes=classes,
            event_position=map_probabilities([str(name) for name in classes], request).positions[0],
            names=self.layout.names,
            features=self.drawn.features[0],
            event=part.event,
            weight=part.weight,
            group=part.groups[0],
            held_out=self.drawn.features[1:],
            metric=self.settings.metric,
            cutoff=cutoff if cutoff is not None and 0 < cutoff < 1 else 0.5,
            output_form=transformer_output_form(),
        )

    def search(self, goal: Goal, methods: Collection[str], *, needs_driver: bool) -> list[Fit]:
        """Returns the fits of all candidates. `needs_driver` marks a model whose code the executors lack."""
        fitter, choose = self.fitter, self.drawn.parts[1]
        others = pd.DataFrame(fitter.features, columns=list(fitter.names)).drop(columns=list(self.hidden))

        def steer(scores: FloatArray) -> tuple[float, float]:
            rating = rate(goal, choose, scores)
            return rating.unfairness, rating.auc

        is_local = needs_driver or isinstance(self.rows.table, LocalTable)
        if not is_local:
            from fairness.audits.mitigate.spark_fits import fitting_on_spark
        with nullcontext(partial(fit_here, fitter)) if is_local else fitting_on_spark(self.rows.table, fitter) as fit:
            proxies = by_association(others, fitter.group)
            return Search(self.settings, fitter, fit, steer, self.hidden, proxies).run(methods)

    def candidate(self, fit: Fit) -> Candidate:
        """Returns a fit as it is handed over to be judged."""
        choose, report = fit.scores or (None, None)
        return Candidate(
            fit.recipe.name,
            fit.recipe.method,
            choose,
            report,
            decides_at_random=fit.recipe.method == "reduction",
            sees_sensitive=not set(self.hidden) <= set(fit.recipe.dropped),
            dropped=fit.recipe.dropped,
            failure=fit.failure,
            was_tried=fit.was_tried,
        )
