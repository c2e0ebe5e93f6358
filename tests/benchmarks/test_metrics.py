import pytest

from mixkit.benchmarks.metrics import higher_is_better


@pytest.mark.parametrize("name", ["arc/acc_norm", "Accuracy", "pass@1", "win_rate", "rougeL", "squad_f1"])
def test_a_name_that_is_no_loss_needs_a_stated_direction(name):
    assert higher_is_better(name) is None
    assert higher_is_better(name, None, True) is True
    assert higher_is_better(name, False, True) is False


@pytest.mark.parametrize("name", ["loss", "web", "poem", "accounting", "pass_bpb"])
def test_any_other_name_is_a_loss(name):
    assert higher_is_better(name) is False
