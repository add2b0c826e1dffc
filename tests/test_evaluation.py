import itertools
import json

import numpy as np
import pytest
from conftest import write_jsonl
from sklearn import metrics

from sa_hf.evaluation.metric import SpeechActMetric
from sa_hf.evaluation.scores import calibration_error, score
from sa_hf.evaluation.significance import randomisation_test


def test_the_metric_agrees_with_scikit_learn():
    true, predicted = np.random.default_rng(0).integers(6, size=(2, 500))
    figures = SpeechActMetric().compute(predictions=predicted, references=true)
    acts = true < 5
    macro_f1 = metrics.f1_score(true[acts], predicted[acts], labels=range(5), average="macro")
    assert figures["macro_f1"] == pytest.approx(macro_f1)
    assert figures["per_class"]["Other"]["f1"] == pytest.approx(metrics.f1_score(true == 5, predicted == 5))
    assert figures["accuracy"] == pytest.approx(metrics.accuracy_score(true, predicted))
    assert figures["confusion"] == metrics.confusion_matrix(true, predicted).tolist()


def test_the_report_skips_unlabelled_sentences(cli, tmp_path):
    comment = {"sentences": ["Which bank is best?", "Hm.", "Where is it?"], "acts": ["question", None, "Polite"]}
    data = write_jsonl(tmp_path / "a.jsonl", [{"source": "bank", "comments": [{"text": "> Hi\nHi."}, comment]}])
    lines = [line.split() for line in cli("evaluate", data).out.splitlines()]
    assert ["bank", "50.0", "33.3", "2"] in [line[:4] for line in lines]
    assert ["Polite", "0", "1", "0", "0", "0", "0"] in lines


def test_the_randomisation_test_agrees_with_trying_every_swap():
    labels = ["A", "B", "Other"]
    truth, first, second = np.array([list(map(int, row)) for row in ("0001111222", "0001110221", "1021200212")])

    def gap(swaps, key):
        ours, theirs = np.where(swaps, second, first), np.where(swaps, first, second)
        return abs(score(truth, ours, labels)[key] - score(truth, theirs, labels)[key])

    for key, p in randomisation_test(truth, first, second, labels).items():
        gaps = np.array([gap(swaps, key) for swaps in itertools.product([0, 1], repeat=10)])
        assert p == pytest.approx((gaps >= gaps[0] - 1e-12).mean(), abs=0.015)


def test_calibration_error_weighs_each_bins_gap():
    assert calibration_error([0, 0, 0, 0], [0, 1, 0, 0], [1.0, 0.96, 0.5, 0.5]) == pytest.approx((0.96 + 1) / 4)


def test_comparing_two_models(cli, checkpoint, tmp_path):
    comment = {"sentences": ["Which bank is best?", "Thanks!"], "acts": ["Question", "Polite"]}
    data = write_jsonl(tmp_path / "a.jsonl", [{"comments": [comment]}])
    against = json.loads(cli("evaluate", data, "--against=accurate", "--format=json").out)["against"]
    assert (against["macro_f1"], against["p"]) == (1, {"accuracy": 1, "macro_f1": 1})
    assert "10,000 rounds" in cli("evaluate", data, "--against=fast").out
    assert "different labels" in cli("evaluate", data, "--against", checkpoint).err


@pytest.mark.parametrize(("model", "floor"), [("fast", 0.845), ("accurate", 0.87)])
def test_the_bundled_models_meet_their_floors(cli, shared_data, model, floor):
    figures = json.loads(
        cli("evaluate", shared_data / "threads/validation.jsonl", "--model", model, "--format=json").out
    )
    assert figures["macro_f1"] >= floor
    assert figures["calibration_error"] <= 0.03
