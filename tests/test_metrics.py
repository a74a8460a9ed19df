import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import REAL, needs_real_wood
from sklearn import metrics

from woodseg.metrics.instances import cell_counts
from woodseg.metrics.pixels import bf_scores, confusion_matrix, pixel_scores
from woodseg.metrics.rings import match_rings, mean_average_recall


@given(st.integers(0, 10**6), st.integers(2, 4))
def test_confusion_scores_agree_with_scikit_learn(seed, classes):
    chance = np.random.default_rng(seed)
    true, predicted = chance.integers(classes, size=(2, 500))
    predicted = np.where(chance.random(500) < 0.6, true, predicted)
    ignored = chance.random(500) < 0.1
    ours = pixel_scores(confusion_matrix(np.where(ignored, 255, true), predicted, classes))
    kept = true[~ignored], predicted[~ignored]
    assert ours == pytest.approx(
        {
            "miou": metrics.jaccard_score(*kept, average="macro"),
            "mpa": metrics.balanced_accuracy_score(*kept),
            "pa": metrics.accuracy_score(*kept),
            "recall": metrics.recall_score(*kept, average=None)[1:].mean(),
            "weighted_iou": metrics.jaccard_score(*kept, average="weighted"),
        }
    )


def test_bf_tolerance_is_strict_and_a_missed_class_costs():
    true = np.zeros((30, 30), np.uint8)
    true[:, 10], true[20:25, 20:25] = 1, 2
    predicted = np.roll(true * (true == 1), 2, axis=1)
    np.testing.assert_array_equal(bf_scores(true, predicted, 4, 2), [0, 0, np.nan])
    np.testing.assert_array_equal(bf_scores(true, predicted, 4, 2.001), [1, 0, np.nan])


MATLAB = {
    ("gt_1", "crf_1"): {
        2: 0.6861,
        4: 0.7343,
        9: 0.7076,
        10: 0.87,
        11: 0.6437,
        12: 0.9324,
        13: 1,
        14: 0.3448,
        15: 0.9863,
    },
    ("gt_0", "pred_0"): {
        2: 0.7114,
        3: 0.6259,
        7: 0.1463,
        8: 0.7828,
        9: 0.8175,
        15: 0.607,
        17: 0.7602,
    },
}


@needs_real_wood
@pytest.mark.parametrize("pair", MATLAB)
def test_bf_reproduces_matlab(pair):
    masks = (np.array(PIL.Image.open(REAL / f"bfscore/{name}.png").convert("L")) for name in pair)
    scores = bf_scores(*masks, 20, 2)
    assert {kind: round(scores[kind - 1], 4) for kind in MATLAB[pair]} == MATLAB[pair]


def partly(share):
    return np.where(np.arange(360) < 360 * share, 150, 180)


@pytest.mark.parametrize(
    ("found", "least_inside", "counts", "rmse_px"),
    [
        ([50, 100, 150, 200], 0.6, (4, 0, 0), 0),
        ([54, 104, 154, 204], 0.6, (4, 0, 0), 4.058),
        ([50, 98, 110, 200], 0.6, (3, 1, 1), 0.646),
        ([10, 100, 150, 200], 0.6, (4, 0, 0), 10.007),
        ([50, 100, 150, 222], 0.6, (4, 0, 0), 5.516),
        ([50, 100, 150, 230], 0.6, (3, 1, 1), 0),
        ([50, 100, partly(0.7), 200], 0.6, (4, 0, 0), 4.109),
        ([50, 100, partly(0.7), 200], 0.9, (3, 1, 1), 0),
        ([50, 100, partly(0.5), 200], 0.6, (3, 1, 1), 0),
        ([], 0.6, (0, 0, 4), np.nan),
    ],
)
def test_the_urudendro_rule(found, least_inside, counts, rmse_px):
    true, found = (
        np.array([r + np.zeros(360) for r in radii]) for radii in ([50, 100, 150, 200], found)
    )
    match = match_rings(true, found, least_inside)
    assert (len(match.pairs), match.false_positives, match.false_negatives) == counts
    # The reference cuts its points to whole pixels.
    assert match.rmse_px == pytest.approx(rmse_px, abs=0.06, nan_ok=True)


def test_recall_and_cell_counts_by_overlap():
    true = np.repeat([1, 2], 50)[None]
    found = np.repeat([2, 1], [70, 30])[None]
    # IoUs of 5/7 and 3/5 pass five and three of the ten levels.
    assert mean_average_recall(true, found) == pytest.approx(0.4)
    assert cell_counts(true, found) == (4, 4)
    assert cell_counts(true, np.ones_like(true)) == (0, 3)
