"""`icc` beside pingouin, which also gives all six forms with their intervals."""

from functools import partial

import numpy as np

from angiometry import icc
from benchmarks.timing import has, report, seconds


def run() -> None:
    compared = has("pingouin")
    for cases, readers in ((30, 3), (1000, 10)):
        scores = np.random.default_rng(0).integers(1, 11, (cases, readers))
        theirs = seconds(partial(_pingouin, scores), repeats=3) if compared else None
        work = f"`icc`, {cases} cases by {readers} readers"
        report(work, seconds(partial(icc, scores)), "pingouin", theirs)


def _pingouin(scores: np.ndarray) -> object:
    import pandas
    import pingouin

    long = pandas.DataFrame(scores).reset_index().melt("index")
    return pingouin.intraclass_corr(long, "index", "variable", "value")
