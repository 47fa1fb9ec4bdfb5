"""Scores models, and other tools' masks, against labelled images. Needs no torch."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import add
from os import PathLike
from pathlib import Path

import numpy as np

from angiometry.choices import check_threshold
from angiometry.datatypes.evaluation import SCORES, Curves, Evaluation, Miss, Summary
from angiometry.errors import InputError, ReadError
from angiometry.io.folders import write_all_new
from angiometry.io.labels import (
    Case,
    find_cases,
    find_files,
    find_masks,
    naming,
    read_frame,
    require,
)
from angiometry.io.patients import find_groups, find_patients
from angiometry.io.scores import evaluation_files
from angiometry.measurement.fractal import fractal_dimension
from angiometry.segmentation.model import load_model
from angiometry.statistics.overlap import Ranking, centreline_dice, overlap
from angiometry.statistics.patient_bootstrap import mean_by_patient
from angiometry.steps import segment

Place = str | PathLike[str]
Method = Callable[[Case, np.ndarray], tuple[np.ndarray, np.ndarray | None]]
"""Gives the mask for a case and its image, and the probabilities if it has any."""
OnImage = Callable[[int, int], None]

SHIPPED = "shipped"
OVERLAYS = 8


def evaluate(
    folder: Place,
    *,
    models: Sequence[Place] = (),
    masks: Sequence[Place] = (),
    probabilities: Sequence[Place] = (),
    labels: Place | None = None,
    table: Place | None = None,
    by: str | None = None,
    threshold: float | None = None,
    overlays: int = OVERLAYS,
    on_image: OnImage = lambda done, total: None,
) -> Evaluation:
    """Compare methods on a folder of labelled images; by default the shipped network alone.

    Args:
        models: model folders, or "shipped".
        masks: another tool's masks, in any of the forms that labels may have.
        probabilities: folders of grey pictures in which white is 1, or of arrays in 0..1.
        labels: the true masks, where they do not lie beside the images.
        table: a CSV file with the column `image`, and `patient` or columns to group by.
        by: "patient", or a column of the table.
        threshold: for all probabilities; by default each model's own, and otherwise 0.5.
        overlays: how many of the worst images to keep for the report.
        on_image: called with the number of images done, and of all.
    """
    check_threshold(threshold)
    cases = find_cases(Path(folder), Path(labels) if labels else None)
    names, sheet = [case.name for case in cases], Path(table) if table else None
    models = models if models or masks or probabilities else [SHIPPED]
    methods = [
        *(of_model(place, threshold) for place in models),
        *(_of_masks(Path(place), names) for place in masks),
        *(_of_probabilities(Path(place), names, threshold or 0.5) for place in probabilities),
    ]
    titled = dict(zip(_titles([*models, *masks, *probabilities]), methods, strict=True))
    groups = (by, find_groups(names, sheet, by)) if by else None
    return compare(cases, titled, find_patients(names, sheet), groups, overlays, on_image)


def compare(
    cases: Sequence[Case],
    methods: Mapping[str, Method],
    patients: Sequence[str],
    groups: tuple[str, Sequence[str]] | None = None,
    overlays: int = OVERLAYS,
    on_image: OnImage = lambda done, total: None,
) -> Evaluation:
    """`groups` is what the cases are grouped by, and each case's group."""
    grouped_by, group_of = groups or (None, [""] * len(patients))
    rows: list[dict[str, str | float]] = []
    rankings: list[Ranking | None] = []
    worst: list[Miss] = []
    for case, patient, group in zip(cases, patients, group_of, strict=True):
        image, truth = case.read()
        miss, true_dimension = Miss(case.name, image, truth, {}, {}), dimension_of(truth)
        for title, method in methods.items():
            mask, probability = method(case, image)
            scores = _scores(mask, probability, truth, true_dimension)
            about = {"image": case.name, "patient": patient, "group": group, "method": title}
            rows.append({**about, **scores})
            rankings.append(None if probability is None else Ranking.binned(probability, truth))
            miss.masks[title], miss.dice[title] = mask, scores["dice"]
        worst = sorted([*worst, miss], key=lambda one: min(one.dice.values()))[:overlays]
        on_image(len(rows) // len(methods), len(cases))
    summaries = [
        _summary(rows, rankings, title, group)
        for group in [None, *(sorted(set(group_of)) if groups else [])]
        for title in methods
    ]
    return Evaluation(rows, summaries, worst, grouped_by)


def save_evaluation(evaluation: Evaluation, folder: Place, overwrite: bool = False) -> None:
    from angiometry.report.evaluation import evaluation_page

    files = evaluation_files(Path(folder), evaluation, evaluation_page(evaluation))
    write_all_new(files, overwrite)


def of_model(place: Place, threshold: float | None = None) -> Method:
    folder = None if str(place) == SHIPPED else place
    load_model(folder)

    def method(_: Case, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = segment(image, model=folder, threshold=threshold)
        return found.mask, found.probability

    return method


def dimension_of(mask: np.ndarray, method: str = "sliding") -> float:
    """The fractal dimension, or NaN for a mask that has too little in it."""
    try:
        return fractal_dimension(mask, method=method).dimension
    except InputError:
        return np.nan


def _of_masks(place: Path, names: Sequence[str]) -> Method:
    masks = find_masks(place)
    require(names, set(masks), f"mask in {place}")

    def method(case: Case, image: np.ndarray) -> tuple[np.ndarray, None]:
        with naming(f"The mask of {case.name} in {place}"):
            return masks[case.name](image.shape), None

    return method


def _of_probabilities(folder: Path, names: Sequence[str], threshold: float) -> Method:
    files = find_files(folder)
    require(names, set(files), f"file in {folder}")

    def method(case: Case, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with naming(str(files[case.name])):
            values = read_frame(files[case.name], image.shape)
            probability = values / (np.iinfo(values.dtype).max if values.dtype.kind == "u" else 1)
            if probability.min() < 0 or probability.max() > 1:
                raise ReadError("Probabilities must lie between 0 and 1. Are these logits?")
        return probability > threshold, probability

    return method


def _titles(places: Sequence[Place]) -> list[str]:
    """Each place's own name, or its path where two names are the same."""
    if len(set(map(str, places))) < len(places):
        raise InputError("One model or folder is named twice. Name each once.")
    names = [Path(place).absolute().name for place in places]
    counts = Counter(names)
    return [name if counts[name] == 1 else str(at) for name, at in zip(names, places, strict=True)]


def _scores(
    mask: np.ndarray, probability: np.ndarray | None, truth: np.ndarray, true_dimension: float
) -> dict[str, float]:
    ranking = None if probability is None else Ranking.exact(probability, truth)
    return {
        **overlap(mask, truth),
        "auc": ranking.auc() if ranking else np.nan,
        "average_precision": ranking.average_precision() if ranking else np.nan,
        "centreline_dice": centreline_dice(mask, truth),
        "dimension_error": abs(dimension_of(mask) - true_dimension),
    }


def _summary(
    rows: list[dict[str, str | float]],
    rankings: list[Ranking | None],
    method: str,
    group: str | None,
) -> Summary:
    first = rows[0]["method"]
    own, baseline = (
        [
            at
            for at, row in enumerate(rows)
            if row["method"] == one and group in (None, row["group"])
        ]
        for one in (method, first)
    )
    patients = [str(rows[at]["patient"]) for at in own]
    scores, gains = {}, {}
    for name in SCORES:
        values, others = (np.array([rows[at][name] for at in part]) for part in (own, baseline))
        scores[name] = mean_by_patient(values, patients)
        if method != first:
            gains[name] = mean_by_patient(values - others, patients)
    ranked = [ranking for at in own if (ranking := rankings[at])]
    pooled = reduce(add, ranked) if ranked else None
    curves = (
        Curves(*pooled.roc(), *pooled.precision_recall()) if pooled and pooled.has_both else None
    )
    return Summary(method, group, len(set(patients)), scores, gains, curves)
