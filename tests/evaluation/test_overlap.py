import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from angiometry.statistics.overlap import Ranking, centreline_dice, overlap
from angiometry.statistics.patient_bootstrap import mean_by_patient


def noisy_prediction(seed, levels):
    rng = np.random.default_rng(seed)
    truth = rng.random((24, 31)) < rng.uniform(0.05, 0.6)
    probability = (0.35 + 0.3 * truth + rng.normal(0, 0.25, truth.shape)).clip(0, 1)
    return np.rint(probability * levels) / levels, truth


@given(st.integers(0, 10**6), st.sampled_from([1, 7, 255, 10**9]))
def test_scores_agree_with_scikit_learn_with_and_without_ties(seed, levels):
    probability, truth = noisy_prediction(seed, levels)
    true, found = truth.ravel(), probability.ravel() > 0.5
    assert overlap(probability > 0.5, truth) == pytest.approx(
        {
            "dice": metrics.f1_score(true, found),
            "iou": metrics.jaccard_score(true, found),
            "accuracy": metrics.accuracy_score(true, found),
            "sensitivity": metrics.recall_score(true, found),
            "specificity": metrics.recall_score(~true, ~found),
            "precision": metrics.precision_score(true, found),
        }
    )
    ranking, flat = Ranking.exact(probability, truth), probability.ravel()
    assert ranking.auc() == pytest.approx(metrics.roc_auc_score(true, flat))
    assert ranking.average_precision() == pytest.approx(metrics.average_precision_score(true, flat))


def test_binned_rankings_add_up_to_the_pooled_one():
    first, second = noisy_prediction(1, 10**9), noisy_prediction(2, 10**9)
    pooled = Ranking.exact(*map(np.concatenate, zip(first, second, strict=True)))
    added = Ranking.binned(*first) + Ranking.binned(*second)
    assert added.auc() == pytest.approx(pooled.auc(), abs=0.002)
    assert added.vessel.sum() == pooled.vessel.sum()


def test_empty_masks_agree_but_finding_nothing_scores_zero():
    empty, line = np.zeros((9, 9), bool), np.eye(9, dtype=bool)
    assert overlap(empty, empty)["dice"] == centreline_dice(empty, empty) == 1
    assert np.isnan(overlap(empty, empty)["sensitivity"])
    assert np.isnan(Ranking.exact(line * 0.5, empty).auc())
    assert overlap(empty, line)["precision"] == centreline_dice(empty, line) == 0


def test_centreline_dice_minds_a_lost_branch_and_not_the_width():
    trunk, narrow, tree = np.zeros((3, 120, 120), bool)
    trunk[:, 10:31] = narrow[:, 16:25] = tree[:, 10:31] = tree[60, 31:] = True
    assert centreline_dice(narrow, trunk) == 1
    assert centreline_dice(trunk, tree) < 0.75 < 0.97 < overlap(trunk, tree)["dice"]


def test_repeating_each_patients_images_does_not_narrow_the_interval():
    values, patients = np.linspace(0.7, 0.9, 8), list("abcdefgh")
    once = mean_by_patient(values, patients)
    often = mean_by_patient(np.tile(values, 20), patients * 20)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_intervals_hold_the_true_mean_about_95_times_in_100():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(10), 4).astype(str).tolist()
    studies = (np.repeat(rng.normal(size=10), 4) + rng.normal(0, 0.3, 40) for _ in range(400))
    estimates = [mean_by_patient(study, patients) for study in studies]
    assert 0.91 < np.mean([one.low < 0 < one.high for one in estimates]) < 0.98


def test_undefined_scores_are_counted_out_and_few_patients_give_no_interval():
    estimate = mean_by_patient([0.5, np.nan, 0.7], list("abc"))
    assert (estimate.mean, estimate.low, estimate.images) == (pytest.approx(0.6), None, 2)
