import json
import os
import random
import socket

import numpy as np
import pytest
import torch
from conftest import QUICK, ROOT, labelled_threads, run_python, write_jsonl
from safetensors.torch import load_file

import sa_hf
from sa_hf.thread import NO_LINK
from sa_hf.training.calibration import fit_temperature
from sa_hf.training.examples import Examples, Span
from sa_hf.training.sampling import joint_batches, sentence_batches
from sa_hf.training.stages import CrfStage, EncoderStage


def weights(folder):
    return load_file(folder / "model.safetensors")


def test_a_trained_model_tags_new_threads(cli, checkpoint, tmp_path):
    data = write_jsonl(tmp_path / "new.jsonl", labelled_threads(10, seed=1))
    figures = json.loads(cli("evaluate", data, "--model", checkpoint, "--format=json").out)
    assert figures["macro_f1"] > 0.95
    assert figures["per_source"].keys() == {"bakery", "garage"}
    assert sa_hf.pipeline(checkpoint).model.config.encoder.num_domains == 2


def test_the_script_repeats_the_commands_result(checkpoint, tmp_path):
    result = run_python(ROOT / "train.py", checkpoint.parent / "mine.jsonl", "-o", tmp_path, *QUICK)
    assert result.returncode == 0, result.stderr
    torch.testing.assert_close(weights(tmp_path), weights(checkpoint))


@pytest.mark.parametrize(("stage", "stop_at"), [(EncoderStage, 0.45), (CrfStage, 0.6)])
def test_a_stopped_run_resumes_to_the_same_weights(cli, checkpoint, tmp_path, monkeypatch, stage, stop_at):
    loss, command = stage.loss, ["train", checkpoint.parent / "mine.jsonl", "-o", tmp_path, *QUICK]

    def interrupted(self, model, share, batch, progress):
        if progress > stop_at:
            raise KeyboardInterrupt
        return loss(self, model, share, batch, progress)

    with monkeypatch.context() as patch:
        patch.setattr(stage, "loss", interrupted)
        assert cli(*command).status == 130
    assert not (tmp_path / "config.json").exists()
    assert f"{stage.name}: resuming after epoch" in cli(*command).err
    torch.testing.assert_close(weights(tmp_path), weights(checkpoint))
    assert not (tmp_path / ".training").exists()


def test_early_stopping_keeps_the_best_epoch(cli, checkpoint, tmp_path, monkeypatch):
    scores, snapshots = iter([0.1, 0.9, 0.5, 0.4]), []

    def validate(self):
        snapshots.append(self.model.act_head.weight.clone())
        return next(scores)

    monkeypatch.setattr(EncoderStage, "validate", validate)
    cli("train", checkpoint.parent / "mine.jsonl", "-o", tmp_path, *QUICK, "--patience=2")
    assert len(snapshots) == 4
    torch.testing.assert_close(weights(tmp_path)["encoder.act_head.weight"], snapshots[1])


def test_own_labels_unlabelled_text_and_other_architectures(cli, tmp_path):
    threads = json.loads(json.dumps(labelled_threads(20)).replace("Question", "Ask").replace('"Statement"', "null"))
    threads += [{"source": "wild", "comments": [{"text": "No labels here. None."}]}, {"comments": []}]
    options = ["--cell=gru", "--no-bidirectional", "--pooling=final", "--structure=FC-FC"]
    assert cli("train", write_jsonl(tmp_path / "a.jsonl", threads), "-o", tmp_path / "m", *QUICK, *options).status == 0
    rows = sa_hf.pipeline(tmp_path / "m")({"comments": [{"sentences": ["where is the jar ?", "try the lid now"]}]})
    assert [row["label"] for row in rows] == ["Ask", "Suggestion"]


def test_pretrained_vectors_bring_their_words_and_stay_fixed(cli, checkpoint, tiny_bert, tmp_path):
    cli("train", checkpoint.parent / "mine.jsonl", "-o", tmp_path / "m", "--vectors", tiny_bert, *QUICK)
    tagger = sa_hf.pipeline(tmp_path / "m")
    oven, stove, kettle = tagger.model.encoder.embedding.weight[tagger.tokenizer("oven stove kettle").input_ids]
    assert torch.equal(oven, stove)
    assert not torch.equal(oven, kettle)


def test_a_folders_test_split_stays_out_of_the_model(cli, tmp_path):
    write_jsonl(tmp_path / "train.jsonl", labelled_threads(10))
    write_jsonl(tmp_path / "test.jsonl", [{"comments": [{"sentences": ["zebra zebra ?"], "acts": ["Question"]}]}])
    assert "1 test, 9 train, 1 validation" in cli("train", tmp_path, "-o", tmp_path / "m", *QUICK).err
    assert "zebra" not in (tmp_path / "m" / "tokenizer.json").read_text()


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        ({"sentences": ["a", "b"], "acts": ["Question"]}, "line 11, comment 1: it has 2 sentences but 1 acts"),
        ({"sentences": ["a"], "acts": ["Questoin"]}, "line 11, comment 1, sentence 1: unknown label 'Questoin'"),
        ({"sentences": ["a"], "acts": [3]}, "line 11, comment 1: an act is a label's name"),
        ({"text": "a", "acts": ["Question"]}, 'line 11, comment 1: "acts" needs "sentences"'),
    ],
)
def test_bad_labels_are_placed_before_training(cli, tmp_path, comment, message):
    data = write_jsonl(tmp_path / "a.jsonl", [*labelled_threads(10), {"comments": [comment]}])
    result = cli("train", data, "-o", tmp_path / "m")
    assert result.status == 1
    assert f"a.jsonl, {message}" in result.err
    assert not (tmp_path / "m").exists()


def test_a_thread_in_two_splits_is_refused_under_any_id(cli, tmp_path):
    threads = labelled_threads(5)
    train = write_jsonl(tmp_path / "a.jsonl", threads)
    validation = write_jsonl(tmp_path / "b.jsonl", [threads[2] | {"id": "renamed"}])
    error = cli("train", train, "--validation", validation, "-o", tmp_path / "m").err
    assert f"two splits: train ({train}, line 3) and validation ({validation}, line 1)" in error


def test_a_checkpoint_is_not_overwritten_unasked(cli, checkpoint):
    assert "--overwrite" in cli("train", checkpoint.parent / "mine.jsonl", "-o", checkpoint).err


def test_two_processes_train_the_same_model_as_one(cli, tmp_path):
    threads = labelled_threads(13)
    for number, thread in enumerate(threads):
        thread["comments"] *= 1 + number % 4 * 3
        thread["comments"].append({"text": f"Unlabelled words. Number {number}."})
    command = [write_jsonl(tmp_path / "a.jsonl", threads), *QUICK, "--epochs=2", "--joint-epochs=1", "--batch-size=33"]
    # Each process draws its own dropout.
    command += ["--dropout=0", "--word-dropout=0", "--no-mixed-precision", "--learning-rate=0.005"]
    assert cli("train", *command, "-o", tmp_path / "one").status == 0
    launcher = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={free_port()}",
    ]
    result = run_python(
        *launcher, ROOT / "train.py", *command, "-o", tmp_path / "two", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    )
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("saved in") == 1
    assert weights(tmp_path / "one")["crf.edge.weight"].abs().max() > 1e-3
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), atol=2e-4, rtol=1e-3)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.parametrize(
    ("labelled", "adapts", "mix"), [(0, True, (8, 0, 8)), (5, True, (8, 4, 4)), (5, False, (8, 8, 0))]
)
def test_batches_for_a_target_have_the_papers_mix(labelled, adapts, mix):
    labels = torch.tensor([0] * (80 + labelled) + [-100] * (5000 - labelled))
    examples = Examples([[2]] * 5080, labels, (torch.arange(5080) >= 80).long(), [])
    random.seed(0)
    groups = sentence_batches(examples, 16, adapts, target=1)
    assert sorted(row for group in groups for row in group if row < 80) == list(range(80))
    assert {tuple(np.histogram(group, [0, 79.5, 79.6 + labelled, 5080])[0]) for group in groups} == {mix}


@pytest.mark.parametrize("temperature", [0.6, 1.8])
def test_calibration_finds_the_temperature(temperature):
    torch.manual_seed(0)
    logits = 2 * torch.randn(20_000, 4)
    labels = torch.multinomial((logits / temperature).softmax(1), 1)[:, 0]
    assert fit_temperature(logits.softmax(1), labels) == pytest.approx(temperature, rel=0.04)


def test_a_long_thread_is_cut_for_joint_training_and_loses_nothing():
    thread = Span(0, [3, 0, 500, *[7] * 40], [NO_LINK] * 43)
    examples = Examples([[2]] * thread.size, torch.zeros(thread.size).long(), torch.zeros(thread.size).long(), [thread])
    spans = [span for batch in joint_batches(examples, 64, None) for span in batch]
    assert {row for span in spans for row in span.rows} == set(thread.rows)
    assert max(span.size for span in spans) < 200
