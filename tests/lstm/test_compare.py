import json
import sys

import pytest

import spanwright
from spanwright.training.curves import experiments


@pytest.fixture
def compare(cli, files, tiny_flags, tmp_path):
    def run(*arguments):
        data = ["--recipe", "zh-judgments-paper", "--gold", files["gold"], "--raw", files["raw"]]
        quick = [*tiny_flags, "--set", "learner.lstm.epoch_steps=4"]
        return cli("compare", *data, *quick, "-o", tmp_path / "curves", *arguments)

    return run


@pytest.fixture
def fitted(monkeypatch):
    """The project and the corpus of each model that is trained."""
    calls, fit = [], experiments.fit
    monkeypatch.setattr(experiments, "fit", lambda *given: calls.append(given[:2]) or fit(*given))
    return calls


def points_in(folder):
    points = json.loads((folder / "curves" / "comparison.json").read_text())["points"]
    return {(point["system"], point["size"]): point for point in points}


def test_learners_against_raw_documents(compare, files, tmp_path):
    sizes = ["--raw-sizes", "0,20", "--seeds", "2", "--one-seed-above", "0"]
    status, out, err = compare("--test", files["test"], "--learner", "crf,aux-lstm", *sizes)
    assert status == 0, err
    points = points_in(tmp_path)
    seeds = {key: len(point["seeds"]) for key, point in points.items()}
    assert seeds == {("crf", 0): 2, ("crf", 20): 1, ("aux-lstm", 0): 0, ("aux-lstm", 20): 1}
    assert "auto-annotated" in points["aux-lstm", 0]["obstacle"]
    assert f"{points['crf', 20]['mean']['f1']:.1f}" in out
    # Each document has three sentences that name a party, and names each of its two parties twice.
    assert "| 60 | 80 |" in out
    assert (tmp_path / "curves" / "comparison.md").read_text("utf-8") == out
    assert (tmp_path / "curves" / "comparison.png").read_bytes().startswith(b"\x89PNG")
    assert not list(tmp_path.rglob("*.checkpoint"))


def test_a_cell_is_what_train_and_evaluate_give(compare, files, tiny, tmp_path):
    compare("--test", files["test"], "--learner", "crf", "--seeds", "1")
    data = {"gold": files["gold"], "raw": files["raw"]}
    model = spanwright.train(recipe="zh-judgments-paper", learner="crf", set=tiny, **data)
    score = spanwright.evaluate(model, files["test"]).micro
    expected = {"precision": score.precision, "recall": score.recall, "f1": score.f1}
    assert points_in(tmp_path)["crf", 30]["mean"] == expected


def test_finished_cells_are_kept_until_their_data_or_settings_change(compare, files, fitted):
    crf = ["--learner", "crf", "--seeds", "1", "--raw-sizes"]
    first = compare("--test", files["test"], *crf, "0,5")
    assert compare("--test", files["test"], *crf, "0,5").out == first.out and len(fitted) == 2
    compare("--test", files["test"], *crf, "0,5,10")
    assert len(fitted) == 3
    compare("--test", files["test"], *crf, "5", "--set", "learner.dropout=0.1")
    compare("--test", files["dev"], *crf, "5")
    compare("--test", files["test"], *crf, "5", "--set", "rules.1.max_length=2")
    assert len(fitted) == 6


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("pretrained", ("false", "true")),
        ("triggers", ("{mine = true}", "{mine = true, min_support = 9}")),
        ("gazetteers", [f"[{{label = 'PERSON', exclude = true, entries = ['{each}']}}]" for each in "王李"]),
    ],
)
def test_a_cell_is_not_kept_for_settings_that_the_matches_do_not_show(
    key, values, compare, files, monkeypatch
):
    calls, fit = [], experiments.fit

    def fit_offline(project, *rest):
        calls.append(project)
        return fit(project.model_copy(update={"pretrained": False}), *rest)

    monkeypatch.setattr(experiments, "fit", fit_offline)
    for value in (*values, values[-1]):
        crf = ["--learner", "crf", "--seeds", "1", "--raw-sizes", "0"]
        status, _, err = compare("--dev", files["dev"], *crf, "--set", f"{key}={value}")
        assert status == 0, err
    assert len(calls) == 2


def test_the_test_documents_are_not_learnt_from(compare, files, fitted):
    for seed, kinds in enumerate((["--raw", "--weak"], ["--dev"])):
        again = [part for kind in kinds for part in (kind, files["test"])]
        crf = ["--learner", "crf", "--seeds", "1", "--set", f"training.seed={seed}"]
        compare("--test", files["test"], *again, *crf)
    assert [(len(each.raw), each.weak, each.dev) for _, each in fitted] == [(30, [], [])] * 2


def test_strategies_against_gold_get_the_same_nested_samples_and_no_dev(compare, files, fitted, tmp_path):
    systems = ["--learner", "crf", "--strategy", "merge", "--strategy", "staged"]
    status, _, err = compare("--dev", files["dev"], *systems, "--gold-sizes", "2,6", "--seeds", "1")
    assert status == 0, err
    assert list(points_in(tmp_path)) == [
        ("crf merge", 2),
        ("crf staged", 2),
        ("crf merge", 6),
        ("crf staged", 6),
    ]
    assert [project.training.strategy for project, _ in fitted] == ["merge", "staged"] * 2
    gold = [{each.document.text for each in corpus.gold} for _, corpus in fitted]
    assert gold[0] == gold[1] < gold[2] == gold[3]
    assert not any(corpus.dev for _, corpus in fitted)


def test_without_matplotlib_the_tables_are_still_written(compare, files, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, err = compare("--dev", files["dev"], "--learner", "crf", "--seeds", "1")
    assert status == 0 and "crf P" in out and 'pip install ".[plot]"' in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--raw-sizes", "31"], "more than the 30 raw documents"),
        (["--raw-sizes", "ten"], "not 'ten'"),
        (["--raw-sizes", "1", "--gold-sizes", "1"], "not both"),
        (["--set", "teachers=en-judgments"], "--set teachers=[]"),
        (["--learner", "crf,svm"], "learner.name"),
        (["--learner", "crf,lstm", "--strategy", "staged"], "is for the CRF"),
        (["--learner", "aux-lstm", "--raw-sizes", "0"], "auto-annotated"),
    ],
)
def test_wrong_usage_trains_nothing(arguments, message, compare, files, fitted):
    status, _, err = compare("--dev", files["dev"], *arguments)
    assert status == 2 and message in err and not fitted


def test_something_to_score_on_is_needed(compare):
    status, _, err = compare()
    assert status == 2 and "--test or --dev" in err
