from pathlib import Path

import pytest

from mixkit.config import Task
from mixkit.errors import MixkitError
from mixkit.search.tables.reader import read_mixes, read_runs

RATIOS = "index,web,code\n1,0.2,0.8\n2,0.5,0.5\n3,1.0,0.0\n"
METRICS = "index,loss,bpb\n1,3.1,1.5\n2,3.2,1.25\n3,3.3,1.75\n"
MIXES, LOSSES = [[0.2, 0.8], [0.5, 0.5], [1, 0]], [[3.1, 1.5], [3.2, 1.25], [3.3, 1.75]]


def read(ratios=RATIOS, metrics=METRICS, **options):
    Path("ratios.csv").write_text(ratios, newline="")
    Path("metrics.csv").write_text(metrics, newline="")
    return read_runs("ratios.csv", "metrics.csv", **options)


def assert_usual(table):
    assert (table.runs.domains, table.runs.tasks) == (("web", "code"), ("loss", "bpb"))
    assert table.runs.mixes.round(9).tolist() == MIXES
    assert table.runs.losses.tolist() == LOSSES


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ", ").replace("\n", ",\n") + ",,,\n  \n",
        lambda text: "sep=,\nMy runs,,\n\n" + text,
        lambda text: text.replace("index", "Index ").replace("\n1,", "\n1.0,"),
    ],
)
def test_a_resaved_table_gives_the_same_runs(resave):
    assert_usual(read(ratios=resave(RATIOS)))
    assert_usual(read(metrics=resave(METRICS)))


@pytest.mark.parametrize(
    "ratios",
    [
        "index,web,code\n1,20,80\n2,50,50\n3,100,0\n",
        "index,web,code\n1,20%,80%\n2,50%,50%\n3,100%,\n",
        "index,web,code,width,dropout,note\n1,.2,.8,512,.1,a\n2,.5,.5,256,.2,b\n3,1,0,512,.1,\n",
        "index,web,code,warmup\n1,.2,.8,.002\n2,.5,.5,.001\n3,1,0,.002\n",
    ],
)
def test_the_domains_are_the_columns_that_add_up(ratios):
    assert_usual(read(ratios))


def test_runs_are_joined_by_name_and_never_by_row_number():
    ratios = ",run,name,index,web,code\n0,a1,x,0,0.2,0.8\n1,1e3,y,1,0.5,0.5\n2,c3,z,2,1.0,0.0\n"
    metrics = (
        ",run_id,index,seed,job,loss,bpb\n0,c3,0,1,71,3.3,1.75\n1,a1,1,2,72,3.1,1.5\n2,1e3,2,3,73,3.2,1.25\n"
    )
    table = read(ratios, metrics)
    assert_usual(table)
    assert "seed, job" in table.notes[0]


def test_one_table_may_hold_both_shares_and_metrics():
    Path("runs.csv").write_text("web,code,loss,bpb\n.2,.8,3.1,1.5\n.5,.5,3.2,1.25\n1,0,3.3,1.75\n")
    assert_usual(read_runs("runs.csv"))


def test_a_metric_may_have_a_domains_name_and_a_domain_may_be_indonesian():
    table = read(RATIOS.replace("code", "id"), METRICS.replace("loss", "web"))
    assert (table.runs.domains, table.runs.tasks) == (("web", "id"), ("web", "bpb"))


def test_runs_that_are_unmatched_or_lack_a_metric_are_left_out_with_a_note():
    table = read(RATIOS + "4,0.3,0.7\n", METRICS.replace("3.2", "NaN"))
    assert table.runs.losses.tolist() == [LOSSES[0], LOSSES[2]]
    assert table.runs.mixes.tolist() == [MIXES[0], MIXES[2]]
    assert ["line 5" in table.notes[0], "line 3" in table.notes[1]] == [True, True]


def test_metrics_are_chosen_and_turned_by_name():
    assert read(choose=["BP*"], maximize=["bpb"]).runs.losses.tolist() == [[-1.5], [-1.25], [-1.75]]
    with pytest.raises(MixkitError, match="Did you mean 'loss'"):
        read(choose=["los"])


@pytest.mark.parametrize(
    ("ratios", "metrics", "message"),
    [
        (METRICS, RATIOS, "line 2: the shares add up to 4.6"),
        (RATIOS.replace("0.5,0.5", "0.5,0.2"), METRICS, "line 3: the shares add up to 0.7"),
        (RATIOS + "Total,1.7,1.3\n", METRICS, "line 5: the shares add up to 3"),
        (RATIOS.replace("0.5,0.5", "1.5,-0.5"), METRICS, "line 3: a share is negative"),
        (RATIOS, METRICS.replace("3.2", "about 3.2"), "line 3, column 'loss': 'about 3.2' is not a number"),
        (RATIOS, METRICS.replace("5\n", "5 bits\n"), "'1.5 bits' is not a number"),
        (RATIOS, METRICS.replace("3.2", '"3,200"'), "'3,200' is not a number"),
        (RATIOS, METRICS.replace("3.2", "3,2"), "line 3: has 4 cells"),
        (RATIOS, METRICS + "2,3.0,1.1\n", "line 5: the run '2' is also on line 3"),
        (RATIOS, "index,loss\n0,3.1\n1,3.2\n2,3.3\n", "numbers its rows from 1"),
        (RATIOS, "run,loss\nc,3.1\nb,3.2\na,3.3\n", "share no column"),
        (RATIOS, "index,loss\n7,3.1\n9,3.2\n", "no run in common"),
        (RATIOS, METRICS.replace("bpb", "loss"), "two columns are named 'loss'"),
        (RATIOS.partition("\n")[2], METRICS, "Put the column names above"),
        ("", METRICS, "holds no rows"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(ratios, metrics, message):
    with pytest.raises(MixkitError, match=message):
        read(ratios, metrics)


def with_columns(**columns):
    rows = zip((1, 2, 3), *columns.values(), strict=True)
    return "\n".join(",".join(map(str, row)) for row in [("index", *columns), *rows])


def test_of_an_experiment_trackers_table_only_the_held_out_losses_are_fitted():
    others = {
        "eval/runtime": (3.5, 2.5, 4.5), "optimizer.lr": (0.1, 0.2, 0.3), "train/loss": (2.1, 2.2, 2.3),
        "eval/samples_per_second": (1.5, 2.5, 3.5), "train/loss_scale": (0.5, 1.5, 2.5),
        "win_rate": (0.1, 0.2, 0.4),
    }  # fmt: skip
    metrics = with_columns(**{"eval/loss": (3.1, 3.2, 3.3), "val/code": (1.5, 1.25, 1.75)}, **others)
    table = read(metrics=metrics)

    assert (table.runs.tasks, table.runs.losses.tolist()) == (("eval/loss", "val/code"), LOSSES)
    assert "eval/runtime, optimizer.lr" in table.notes[0]
    for stated in ({"maximize": ["win*"]}, {"tasks": {"win_rate": Task(higher_is_better=True)}}):
        assert read(metrics=metrics, **stated).runs.losses[:, 2].tolist() == [-0.1, -0.2, -0.4]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("piqa", (0.61, 0.62, 0.63)),
        ("piqa:rc::olmes", (0.61, 0.62, 0.63)),
        ("piqa:rc::olmes", (61.5, 62.5, 63.5)),
        ("judge_score", (4.5, 5.5, 6.5)),
        ("mt_bench", (4.5, 5.5, 6.5)),
        ("arena", (1010.5, 1020.5, 990.5)),
    ],
)
def test_a_metric_of_unknown_direction_is_refused_even_when_chosen(name, values):
    metrics = with_columns(**{name: values})
    with pytest.raises(MixkitError, match="no column is clearly a held-out loss"):
        read(metrics=metrics)
    with pytest.raises(MixkitError, match="nothing says whether higher or lower"):
        read(metrics=metrics, choose=[name])
    assert read(metrics=metrics, minimize=[name]).runs.losses.ravel().tolist() == list(values)
    with pytest.raises(MixkitError, match="both name"):
        read(metrics=metrics, minimize=[name], maximize=["*"])


def test_mixes_are_matched_to_domains_by_name():
    path, notes = Path("mixes.csv"), []
    path.write_text("name,Code,web\nfirst,0.25,0.75\n")
    assert read_mixes(path, ["web", "math", "code"], notes).tolist() == [[0.75, 0, 0.25]]
    assert "no column for math" in notes[0]
    with pytest.raises(MixkitError, match=r"'Code' is no domain\. Did you mean 'codes'"):
        read_mixes(path, ["web", "codes"], notes)


def test_the_published_tables_are_read_as_they_are(shared_data):
    regmix = read_runs(*sorted((shared_data / "regmix").glob("train_*.csv")))
    olmix = read_runs(shared_data / "olmix/dclm_ratios.csv", shared_data / "olmix/dclm_metrics.csv")
    assert (regmix.runs.mixes.shape, regmix.runs.losses.shape, regmix.notes) == ((512, 17), (512, 13), ())
    assert (olmix.runs.mixes.shape, olmix.runs.losses.shape, olmix.notes) == ((127, 24), (127, 110), ())


def test_full_width_digits_and_names_that_look_like_patterns_are_read():
    metrics = METRICS.replace("loss", "^.*$").replace("bpb", "*")
    table = read(RATIOS.replace("0.2,", "\uff10\uff0e\uff12,"), metrics, minimize=["^.*$", "*"])
    assert (table.runs.mixes.tolist(), table.runs.losses.tolist()) == (MIXES, LOSSES)
