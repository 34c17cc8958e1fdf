"""The suite's problems, written another way. A learner should do as well on these."""

import random

import numpy as np

from benchmarks.engineers.suite import SUITE
from benchmarks.engineers.truth import Truth
from conacq import Variable

NAMES = ("amber", "blue", "coral", "green", "ivory", "olive", "red", "teal")
LABELLED = {"Meetings", "CarSequencing", "SocialGolfers", "BinPacking", "GraphColouring", "TableSeating"}
LABELLED |= {"FeatureModel", "RunLengths"}  # their rules only count values and test them for equality
INDEXED = {"RoundRobin", "TspCircuit", "WarehouseLocation"}  # their values are places in an array


class Variant(Truth):
    """Arrays are transposed with their data, values shifted or renamed, and variables reordered."""

    def __init__(self, name, seed=0):
        rng, self._base = random.Random(f"{name} {seed}"), SUITE[name]()
        shift = 1 if name in INDEXED else rng.choice([-3, 1, 2, 10, 100])
        self.variables, self._old, changes = [], {}, {}
        for v in self._base.variables:
            if v.named or name in LABELLED:
                images = rng.sample(NAMES, len(v.domain))
                domain, change = sorted(images), "values renamed and reordered"
            elif name in INDEXED and v.domain == range(2):
                images = domain = v.domain
                change = f"{v.name} as it was"
            else:
                images = domain = [value + shift for value in v.domain]
                change = f"values shifted by {shift}"
            self._old[v.name] = dict(zip(images, v.domain, strict=True))
            self.variables.append(Variable(v.name, domain, v.shape[::-1]))
            changes |= dict.fromkeys([change, "transposed"] if len(v.shape) > 1 else [change])
        while len(self.variables) > 1 and self.variables[0].name == self._base.variables[0].name:
            rng.shuffle(self.variables)
            changes["variables reordered"] = None
        self.data = {key: np.transpose(value).tolist() for key, value in self._base.data.items()}
        self.description = f"{self._base.description} Then: {', '.join(changes)}."
        new = {key: {old: image for image, old in table.items()} for key, table in self._old.items()}
        self.samples = [self.encode(_mapped(solution, new)) for solution in self._base.solutions]

    def allows(self, values):
        return self._base.check_partial(_mapped(self.decode(values), self._old))


def _mapped(assignment, tables):
    """Each array transposed, and its values replaced."""
    return {
        name: np.vectorize({None: None, **tables[name]}.__getitem__, [object])(
            np.array(cells, object).T
        ).tolist()
        for name, cells in assignment.items()
    }
