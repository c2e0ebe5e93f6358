import pytest

from mixkit.benchmarks.metrics import higher_is_better, is_training_loss

LOSSES = """
    loss Loss val_loss valLoss eval/web/loss loss/web loss/wiki_time_series pass_bpb match/bits_per_byte
    bits_per_byte,none nll
    word_perplexity metric/the_pile_arxiv_val_loss eval/CE-loss negative_log_likelihood logloss val/ppl_c4
    web Web val/web eval_C++ validation/web
"""
NOT_KNOWN = """
    arc/acc_norm Accuracy pass@1 win_rate rougeL squad_f1 extractive_match score reward poem gsm8k elo t1
    apple_qa supply_chain glossary lossless n_bits neg_loss log_likelihood loss_scale train/loss_weight
    loss_stderr eval/loss_std loss_aversion/acc web/acc web_win_rate webqa eval/runtime optimizer.lr
    eval/web/samples_per_second config.label_smoothing_loss router_z_loss ppl_reduction acc/loss_aversion
    win_loss_ratio bleu/ce
"""


@pytest.mark.parametrize("name", LOSSES.split())
def test_a_loss_and_a_domains_name_are_minimised_unasked(name):
    assert higher_is_better(name, domains=["web", "c++"]) is False
    assert higher_is_better(name, True, domains=["web", "c++"]) is True


@pytest.mark.parametrize("name", NOT_KNOWN.split())
def test_any_other_name_needs_a_stated_direction(name):
    assert higher_is_better(name, domains=["web", "c++"]) is None
    assert higher_is_better(name, None, True) is True
    assert higher_is_better(name, False, True) is False


def test_the_loss_on_the_mix_itself_is_told_from_a_held_out_one():
    names = [
        "train/loss",
        "train_loss",
        "loss/train",
        "train/CE loss",
        "train_the_pile_arxiv_val_loss",
        "loss",
    ]
    assert list(map(is_training_loss, names)) == [True] * 4 + [False] * 2
