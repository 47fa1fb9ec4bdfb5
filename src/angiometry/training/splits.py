"""Divides labelled images for training, validation and testing, with no patient in two parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from angiometry.errors import InputError
from angiometry.io.labels import Case, find_cases, find_parts
from angiometry.io.patients import find_patients
from angiometry.training.settings import Settings

PARTS = ("train", "val", "test")


@dataclass(frozen=True)
class Study:
    cases: list[Case]
    patients: list[str]
    splits: list[list[str]]
    """For each fold, or for the only model, the part that each case is in."""

    def part(self, fold: int, name: str) -> list[int]:
        """The indices of the cases in "train", "val" or "test"."""
        return [at for at, part in enumerate(self.splits[fold]) if part == name]


def read_study(folder: Path, labels: Path | None, table: Path | None, settings: Settings) -> Study:
    """A set that comes in parts keeps them, except under cross-validation."""
    places = find_parts(folder)
    places = places if "train" in places else {"train": folder}
    found = [(part, case) for part, place in places.items() for case in find_cases(place, labels)]
    parts, cases = [part for part, _ in found], [case for _, case in found]
    names = [case.name for case in cases]
    patients = find_patients(names, table)
    if len(set(names)) < len(names):
        if labels or table:
            raise InputError("The parts repeat file names, which one list cannot tell apart.")
        # Some sets number each part's images from 1.
        patients = [f"{part}/{patient}" for part, patient in zip(parts, patients, strict=True)]
    rng = np.random.default_rng(settings.seed)
    if settings.folds:
        splits = _folds(rng, patients, settings.folds)
    else:
        _check_apart(patients, parts)
        share = settings.test_share if len(places) == 1 else 0
        splits = [_set_aside(rng, patients, parts, "test", share)]
    if settings.folds or "val" not in places:
        splits = [
            _set_aside(rng, patients, one, "val", settings.validation_share) for one in splits
        ]
    return Study(cases, patients, splits)


def _folds(rng: np.random.Generator, patients: Sequence[str], count: int) -> list[list[str]]:
    everyone = rng.permutation(sorted(set(patients)))
    if len(everyone) < count:
        raise _too_few(patients, f"{count} folds")
    tested = [set(everyone[fold::count]) for fold in range(count)]
    return [["test" if patient in fold else "train" for patient in patients] for fold in tested]


def _set_aside(
    rng: np.random.Generator, patients: Sequence[str], parts: list[str], name: str, share: float
) -> list[str]:
    """Move a share of all the patients, and at least one, from training to another part."""
    if not share:
        return parts
    free = sorted({one for one, part in zip(patients, parts, strict=True) if part == "train"})
    if len(free) < 2:
        raise _too_few(patients, "both training and checking")
    count = np.clip(round(share * len(set(patients))), 1, len(free) - 1)
    moved = set(rng.choice(free, count, replace=False))
    return [name if one in moved else part for one, part in zip(patients, parts, strict=True)]


def _check_apart(patients: Sequence[str], parts: Sequence[str]) -> None:
    members = {
        name: {one for one, part in zip(patients, parts, strict=True) if part == name}
        for name in PARTS
    }
    for first, second in combinations(PARTS, 2):
        if both := members[first] & members[second]:
            raise InputError(
                f"Patient {min(both)} is in both {first} and {second}, which would flatter the "
                "scores. Move the images, or name the true patients with --table."
            )


def _too_few(patients: Sequence[str], purpose: str) -> InputError:
    return InputError(
        f"The patients ({', '.join(sorted(set(patients)))}) are too few for {purpose}. "
        "If the file names mislead, pass --table with the columns image and patient."
    )
