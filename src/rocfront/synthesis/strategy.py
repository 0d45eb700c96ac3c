"""The (mu + lambda) evolution strategy, with one step size under the one-fifth rule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocfront.errors import RocfrontError
from rocfront.synthesis.contest import Failure, Outcome
from rocfront.synthesis.scoring import draw_seed
from rocfront.synthesis.variation import Candidate, Space, recombine

Judge = Callable[[list[tuple[Candidate, int]], bool], list[Outcome | Failure]]

_SIGMA_STEP = 1.1
_PLAYOFF_SHUFFLES = 6


class Member(NamedTuple):
    """A candidate, its latest outcome, and whether it was born in this generation."""

    candidate: Candidate
    outcome: Outcome
    new: bool


class Generation(NamedTuple):
    """The best survivor, the next step size, the share of children kept, and failures."""

    best: Member
    sigma: float
    survival: float
    failures: int


@dataclass(frozen=True)
class Strategy:
    """The settings of the search. `children` is per parent, and `sigma` is (floor, start)."""

    space: Space
    parents: int
    children: int
    mutation: float
    sigma: tuple[float, float]
    recombination: float
    redraw_folds: bool

    def run(self, judge: Judge, rng: np.random.Generator) -> Iterator[Generation]:
        """Yield generation 0, whose `best` is an unselected draw, and then every later one."""
        seed, sigma = draw_seed(rng), self.sigma[1]
        drawn = [self.space.draw(rng) for _ in range(self.parents * (1 + self.children))]
        members, failures = _assess(judge, drawn, [], seed, validate=True)
        if not members:
            raise RocfrontError(
                f"All {len(drawn)} starting data sets failed: {failures[0].cause.rstrip('.')}. "
                "Check that the classifiers and the scorer suit n_samples, n_features, n_classes "
                "and bounds."
            )
        yield Generation(members[0], sigma, np.nan, len(failures))

        survivors = self._select(members)
        while True:
            brood = [
                self._child(parent, survivors, sigma, rng)
                for parent in survivors
                for _ in range(self.children)
            ]
            old = [member._replace(new=False) for member in survivors]
            if self.redraw_folds:
                rescored = [member.candidate for member in old]
                members, failures = _assess(judge, brood, rescored, draw_seed(rng))
            else:
                members, failures = _assess(judge, brood, [], seed)
                members += old
            survivors = self._select(members or old)
            survival = sum(member.new for member in survivors) / len(brood)
            sigma *= _SIGMA_STEP ** float(np.sign(survival - 1 / 5))
            sigma = float(np.clip(sigma, *self.sigma))
            yield Generation(survivors[0], sigma, survival, len(failures))

    def _select(self, members: list[Member]) -> list[Member]:
        """Keep the fittest. A child wins a tie, so the search drifts across plateaus."""
        return sorted(members, key=lambda m: (-m.outcome.fitness, not m.new))[: self.parents]

    def _child(
        self, parent: Member, survivors: list[Member], sigma: float, rng: np.random.Generator
    ) -> Candidate:
        candidate = parent.candidate
        mates = [member.candidate for member in survivors if member is not parent]
        if mates and rng.random() < self.recombination:
            candidate = recombine(candidate, mates[rng.integers(len(mates))], rng)
        return self.space.mutate(candidate, sigma, self.mutation, parent.outcome.weights, rng)


def play_off(leaders: list[Member], judge: Judge, rng: np.random.Generator) -> Member:
    """Return the fittest over several shuffles, since leading on one is partly luck."""
    finalists = list({id(member.candidate): member for member in leaders}.values())
    if len(finalists) == 1:
        return finalists[0]
    seeds = [draw_seed(rng) for _ in range(_PLAYOFF_SHUFFLES)]
    outcomes = judge([(member.candidate, seed) for member in finalists for seed in seeds], False)
    fitness = [outcome.fitness if isinstance(outcome, Outcome) else -np.inf for outcome in outcomes]
    return finalists[np.reshape(fitness, (len(finalists), -1)).mean(axis=1).argmax()]


def _assess(
    judge: Judge, new: list[Candidate], old: list[Candidate], seed: int, validate: bool = False
) -> tuple[list[Member], list[Failure]]:
    """Score candidates on the same folds, and set apart those that fail."""
    candidates = new + old
    outcomes = judge([(candidate, seed) for candidate in candidates], validate)
    members = [
        Member(candidate, outcome, index < len(new))
        for index, (candidate, outcome) in enumerate(zip(candidates, outcomes, strict=True))
        if isinstance(outcome, Outcome)
    ]
    return members, [outcome for outcome in outcomes if isinstance(outcome, Failure)]
