"""The sets of problems by name, and one run on a member."""

from functools import partial
from textwrap import indent

from benchmarks.engineers.large import LARGE
from benchmarks.engineers.mixtures import mixture
from benchmarks.engineers.score import score
from benchmarks.engineers.suite import SUITE
from benchmarks.engineers.unseen import UNSEEN
from benchmarks.engineers.unusual import UNUSUAL
from benchmarks.engineers.variants import Variant
from benchmarks.measure import peak_megabytes

SETS = {  # each maps a name to a function that builds the problem
    "suite": SUITE,
    "variants": {name: partial(Variant, name) for name in SUITE},
    "mixtures": {str(seed): partial(mixture, seed) for seed in range(40)},
    "unseen": UNSEEN,
    "large": LARGE,
    "unusual": UNUSUAL,
}


def run(group, mode, name, seed, delay=0, workers=1):
    """The figures, and a text of the true and the learned rules."""
    truth = mixture(int(name)) if group == "mixtures" else SETS[group][name]()
    time_limit = (120 if group == "large" else 60) + 1_000 * delay
    figures, model = score(truth, mode, seed, time_limit, delay=delay, workers=workers)
    if group == "large":
        figures["megabytes"] = round(peak_megabytes())
    return figures, indent(f"True: {truth.description}\n{model}", "    ")
