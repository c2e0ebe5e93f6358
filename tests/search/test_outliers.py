"""Which scores are taken for diverged training."""

import pytest

from mixkit.search.outliers import outliers
from mixkit.search.report import RunRecord


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([3.1, 3.3, 10.8], {3}),
        ([3.1, 9e9, None, 3.0, 10.8, 3.05], {2, 5}),
        ([3.1, 10.8], set()),
        ([3.1, 3.101, 3.9], set()),
        ([0.13, 0.49, 0.01, 0.005, 0.004], set()),
        ([-0.61, -0.6, -0.05], set()),
        ([None], set()),
    ],
)
def test_only_a_few_scores_far_above_all_others_are_outliers(scores, expected):
    rows = [
        RunRecord(run, "ok" if score else "nan", "propose", {}, score=score)
        for run, score in enumerate(scores, 1)
    ]
    assert outliers(rows) == expected
