"""Made-up parts of a sample and candidates' scores on them, so that judging is tested without any fit."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from fairness.audits.assess.interface import Variable
from fairness.audits.mitigate.judging import judge
from fairness.audits.mitigate.trial import Candidate, Goal, Part


def variable(name, levels=2, reference=None):
    return Variable(name, tuple("abcdef"[:levels]), (1,) * levels, reference)


GOAL = Goal("disparate_impact", 0.01, 0.95, (variable("race"), variable("sex")), "event", 0.5, tries_cutoffs=False)


class People:
    """The outcome depends on `merit` alone. The current model takes `penalty` off the log-odds of race b."""

    def __init__(self, random, rows, penalty=0.0, shares=(0.6, 0.4), sigma=0.0, offset=0.0):
        self.race, self.sex = random.choice(len(shares), rows, p=shares), random.integers(0, 2, rows)
        self.merit = 1.5 * random.normal(size=rows) + offset
        self.noise = random.normal(size=(4, rows))
        self.current = self.merit - penalty * (self.race == 1)
        self.part = Part(
            weight=random.lognormal(0, sigma, rows),
            event=random.random(rows) < expit(self.merit),
            prediction=expit(self.current),
            decision=self.current >= 0,
            groups=(self.race, self.sex),
        )


def two_parts(rows=6000, seed=0, **traits):
    random = np.random.default_rng(seed)
    return People(random, rows, **traits), People(random, rows, **traits)


def candidate(name, parts, log_odds, method="reweigh", **traits):
    return Candidate(name, method, *(expit(log_odds(people)) for people in parts), **traits)


def judged(parts, candidates=(), misread=None, **goal):
    return judge(replace(GOAL, **goal), parts[0].part, parts[1].part, candidates, misread=misread)


def row(judgement, name):
    return judgement.tables["candidates"].set_index("candidate").loc[name]
