import json
import shutil

import pytest
import torch
import transformers
from conftest import labelled_threads, write_jsonl

import sa_hf
from sa_hf.cli import main
from sa_hf.models.backbones import describe_backbone

SMALL = {"vocab_size": 30, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 1}
SPECIAL = dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 2)


@pytest.fixture(scope="module")
def trained(tiny_bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("transformer")
    data = write_jsonl(folder / "mine.jsonl", labelled_threads(40))
    options = ["--batch-size=8", "--learning-rate=0.003", "--joint-epochs=1", "--quantise", "--structure=LC-RTA"]
    assert main(["train", str(data), "-o", str(folder / "model"), "--encoder", str(tiny_bert), *options]) == 0
    return folder / "model"


@pytest.mark.parametrize("model_type", ["bert", "roberta", "distilbert", "modernbert", "gpt2"])
def test_a_vector_is_the_mean_of_the_transformers_states(model_type, tmp_path):
    config = transformers.AutoConfig.for_model(model_type, **SMALL, **SPECIAL)
    sa_hf.SpeechActEncoder(
        sa_hf.SpeechActEncoderConfig(backbone=describe_backbone(config), pooling="mean")
    ).save_pretrained(tmp_path)
    encoder = transformers.AutoModel.from_pretrained(tmp_path)
    ids, lengths = torch.randint(3, 30, (5, 20)), torch.tensor([3, 20, 1, 3, 9])
    alone = [
        encoder.backbone(row[None, :length]).last_hidden_state[0].mean(0)
        for row, length in zip(ids, lengths, strict=True)
    ]
    for is_training in (True, False):
        with torch.set_grad_enabled(is_training):
            torch.testing.assert_close(encoder.encode(ids, torch.arange(20) < lengths[:, None]), torch.stack(alone))


def test_it_trains_and_tags(cli, trained, tmp_path):
    data = write_jsonl(tmp_path / "new.jsonl", labelled_threads(10, seed=1))
    assert json.loads(cli("evaluate", data, "--model", trained, "--format=json").out)["macro_f1"] > 0.95
    assert "bert transformer" in (trained / "README.md").read_text()
    assert str(trained.parents[1]) not in "".join(file.read_text() for file in trained.glob("*.[jm]*"))


def test_saving_its_pipeline_loses_nothing(trained, tmp_path):
    tagger, threads = transformers.pipeline("speech-act-tagging", model=str(trained)), labelled_threads(3)
    tagger.save_pretrained(tmp_path)
    assert sa_hf.pipeline(tmp_path)(threads) == tagger(threads)
    torch.testing.assert_close(
        *(transformers.AutoModel.from_pretrained(each).state_dict() for each in (tmp_path, trained))
    )


def test_odd_text(trained):
    tagger = sa_hf.pipeline(trained)
    assert [len(rows) for rows in tagger(["x " * 1_000, "half an emoji \ud83d", "\0"])] == [1] * 3
    assert tagger.lookup(["[SEP]"])[0].count(tagger.tokenizer.convert_tokens_to_ids("[SEP]")) == 1


def test_a_config_cannot_ask_for_code(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    config = json.loads((folder / "config.json").read_text())
    config["encoder"]["backbone"] |= {"attn_implementation": "someone/kernel", "auto_map": {"AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    assert sa_hf.pipeline(folder)("where is the oven ?") == sa_hf.pipeline(trained)("where is the oven ?")


def test_retaining_mixes_the_first_weights_back_in(cli, trained, tiny_bert, tmp_path):
    def weight(share):
        options = ["--encoder", tiny_bert, "--crf-epochs=0", "--learning-rate=0.003", "--batch-size=8"]
        cli("train", trained.parent / "mine.jsonl", "-o", tmp_path / share, *options, "--retain", share)
        return (
            transformers.AutoModel.from_pretrained(tmp_path / share)
            .encoder.backbone.encoder.layer[0]
            .output.dense.weight
        )

    first, moved = transformers.AutoModel.from_pretrained(tiny_bert).encoder.layer[0].output.dense.weight, weight("0")
    assert (moved - first).abs().max() > 0.02
    torch.testing.assert_close(weight("0.25"), 0.75 * moved + 0.25 * first, atol=0.001, rtol=0)


def test_settings_that_cannot_apply_are_refused(cli, tiny_bert, tmp_path):
    assert (
        "hidden_size can't be set" in cli("train", "a", "-o", tmp_path, "--encoder", tiny_bert, "--hidden-size=9").err
    )
