import json

import datasets
import pytest
from conftest import labelled_threads

from sa_hf.corpora.builder import _row, _schema
from sa_hf.experiments import NAMES, data
from sa_hf.experiments.declarations import BEST
from sa_hf.experiments.lab import Lab
from sa_hf.experiments.neural import Neural
from sa_hf.thread import ACTS
from sa_hf.training.examples import acts_in


@pytest.fixture
def small_corpora(monkeypatch):
    def load_corpus(name, config, data_dir):
        indices = {act: index for index, act in enumerate(ACTS)}
        return {
            split: datasets.Dataset.from_list(
                [_row(thread, indices) for thread in labelled_threads(count, f"{name}{split}")], _schema(ACTS)
            )
            for split, count in (("train", 24), ("validation", 4), ("test", 6))
        }

    monkeypatch.setattr(data, "load_corpus", load_corpus)
    monkeypatch.setattr(data, "TARGETS", {"bc3": data.TARGETS["bc3"]})


def test_every_experiment_runs_and_resumes(cli, small_corpora, tiny_bert, tmp_path, monkeypatch):
    options = ["--quick", "-o", tmp_path, "--general-vectors", tiny_bert, "--sentence-encoder", tiny_bert]
    assert cli("reproduce", *options).status == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert tuple(results) == NAMES
    assert results["in-domain"]["systems"]["MaxEnt, bag of words"]["bc3, 2-fold"]["macro_f1"] == 1
    assert results["concat"]["systems"][BEST] == results["encoders"]["systems"][BEST]
    assert all(
        (tmp_path / f"{name}.png").exists() and f"## {name}" in (tmp_path / "results.md").read_text() for name in NAMES
    )

    monkeypatch.setattr(Neural, "trained", lambda *_: pytest.fail("it trained again"))
    assert cli("reproduce", "graphs", *options).status == 0
    assert json.loads((tmp_path / "results.json").read_text()) == results


def test_each_thread_is_tested_in_one_fold_and_never_trained_on_there(small_corpora):
    parts = data.folds(data.load_targets(None, {}, 1)["bc3"], 5)
    ids = [
        [{thread["id"] for thread in each} for each in (part.train, part.validation, part.tests["bc3"])]
        for part in parts
    ]
    assert all(sum(map(len, sets)) == len(set.union(*sets)) == 34 for sets in ids)
    assert sum(len(test) for *_, test in ids) == len(set.union(*(test for *_, test in ids))) == 34


def test_unsupervised_adaptation_sees_no_label_of_the_target(small_corpora):
    source, target = data.load_split("mrda", "mrda", None, None, None), data.load_targets(None, {}, 1)["bc3"]
    split = data.merged(source, target, 0)
    assert set(acts_in([thread for thread in split.train + split.validation if thread["source"] == "bc3"])) == {None}
    assert None not in acts_in(target.train)


def test_the_grid_is_the_papers(small_corpora, tmp_path):
    lab = Lab(tmp_path, None, "", "", grid=True)
    grid = {(s.dropout, s.batch_size, s.hidden_size) for s in Neural(None).candidates(lab, lab.mrda(), 0)}
    assert grid == {(d, b, h) for d in (0, 0.2, 0.4) for b in (16, 32, 64) for h in (100, 150, 200)}


def test_an_unknown_experiment_is_named(cli, tmp_path):
    assert "no experiment 'graph'" in cli("reproduce", "graph", "-o", tmp_path).err
