import itertools
import json
import shutil
import zipfile
from pathlib import Path

import datasets
import pytest
import torch
import transformers
from conftest import ROOT, run_python
from safetensors.torch import load_file, save_file

import sa_hf
from sa_hf import InputError

EXAMPLE = json.loads((ROOT / "examples" / "thread.json").read_text())


def close(rows):
    return [row | {"score": row["score"] and pytest.approx(row["score"], abs=1e-5)} for row in rows]


def test_rows(tagger):
    first = {"id": "c1", "author": "a1", "date": "2021-05-03", "origin": "f", "text": "Hi all. Which bank is best?"}
    second = {"reply_to": "c1", "sentences": ["> Try the one. Downtown ", "", "Thanks!"]}
    rows = tagger({"id": "t1", "title": "Bank", "comments": [first, second]})
    assert rows[1] == {
        **{"thread": "t1", "title": "Bank", "comment": "c1", "author": "a1", "date": "2021-05-03", "origin": "f"},
        **{"reply_to": None, "kind": "sentence", "start": 8, "end": 27, "text": "Which bank is best?"},
        **{"label": "Question", "score": pytest.approx(1, abs=0.1)},
    }
    assert [" ".join(second["sentences"])[row["start"] : row["end"]] for row in rows[2:]] == second["sentences"]


def test_the_bundled_model_knows_each_act(tagger):
    reply = "I agree with you. The shop closed last year. You should call them first. Is it far? Thanks a lot!"
    rows = tagger({"comments": [{"text": "Hello."}, {"text": reply}]})
    assert [row["label"] for row in rows[1:]] == ["Response", "Statement", "Suggestion", "Question", "Polite"]
    assert tagger("Yes, I agree.")[0]["label"] == "Response"


def test_top_k(tagger):
    quote, sentence = tagger("> Hm.\nWhy?", top_k=None)
    assert (quote["label"], quote["score"], quote["scores"]) == (None, None, None)
    assert sum(sentence["scores"].values()) == pytest.approx(1)
    assert sentence["scores"][sentence["label"]] == sentence["score"]
    assert len(tagger("Why?", top_k=2)[0]["scores"]) == 2
    assert len(sa_hf.pipeline(top_k=None)("Why?")[0]["scores"]) == 6


def test_each_kind_of_input_gives_the_same_rows(tagger):
    threads = [EXAMPLE, {"comments": []}, {"comments": [{"text": " "}, {"sentences": ["Why?"]}]}] * 5
    alone = [close(tagger(thread)) for thread in threads]
    assert tagger(threads) == alone == tagger(threads, batch_size=2)
    for lazy in (tuple(threads), iter(threads), datasets.Dataset.from_list(threads)):
        assert list(tagger(lazy)) == alone
    assert tagger([]) == tagger("") == []


def test_an_endless_stream_is_read_lazily(tagger):
    assert next(tagger(itertools.repeat(""))) == []


def test_a_thread_of_twenty_thousand_sentences(tagger):
    opening = {"sentences": ["It broke.", "How do I fix it?"]}
    rows = tagger({"comments": [opening] + [{"sentences": ["Thanks a lot!"]}] * 20_000})
    assert [row["label"] for row in rows] == ["Statement", "Question"] + ["Polite"] * 20_000


def test_odd_text(tagger):
    assert [len(rows) for rows in tagger(["x" * 1_000_000, "half an emoji \ud83d", "[PAD]", "\0"])] == [1] * 4


@pytest.mark.parametrize(
    ("thread", "message"),
    [
        ({"text": "Hi"}, 'thread 2: a thread needs a "comments" list'),
        ({"comments": ["Hi"]}, "thread 2, comment 1: expected an object"),
        ({"comments": [{"sentences": "Hi"}]}, "must be a list of strings"),
        ({"comments": [{"sentences": ["Hi"], "acts": []}]}, "1 sentences but 0 acts"),
        (None, "not null"),
    ],
)
def test_a_malformed_thread_is_named(tagger, thread, message):
    with pytest.raises(InputError, match=message):
        tagger(["Fine.", thread])


def test_the_model_and_tokenizer_work_without_the_pipeline(tagger):
    sentences = ["Sooo, which [PAD] is best?", "Thanks :)"]
    model = transformers.AutoModel.from_pretrained(sa_hf.DEFAULT_CHECKPOINT)
    inputs = transformers.AutoTokenizer.from_pretrained(sa_hf.DEFAULT_CHECKPOINT)(sentences, padding=True)
    scores = model(**inputs.convert_to_tensors("pt")).marginals.amax(1).tolist()
    assert scores == pytest.approx([row["score"] for row in tagger({"comments": [{"sentences": sentences}]})], abs=1e-5)


@pytest.mark.parametrize("imports", ["sa_hf, transformers", "transformers.pipelines, sa_hf"])
def test_a_saved_pipeline_loads_in_a_fresh_process(tagger, tmp_path, imports):
    tagger.save_pretrained(tmp_path)
    code = f"import json, sys, {imports}; tag = transformers.pipeline('speech-act-tagging', model=sys.argv[1]);"
    result = run_python("-c", code + "print(json.dumps(tag(json.loads(sys.argv[2]))))", tmp_path, json.dumps(EXAMPLE))
    assert json.loads(result.stdout or "null") == close(tagger(EXAMPLE)), result.stderr
    assert json.loads((tmp_path / "config.json").read_text())["format_version"] == 2


@pytest.mark.parametrize("folder", sorted((ROOT / "tests" / "stored").iterdir()), ids=lambda folder: folder.name)
def test_what_each_format_version_stored_gives_the_same_rows(folder, monkeypatch):
    monkeypatch.setattr("sa_hf.tagging.has_fast_bfloat16", lambda _: False)  # Its rounding varies by machine.
    [rows] = sa_hf.pipeline(folder)(sa_hf.read_threads(folder / "thread.json"))
    assert rows == close(json.loads((folder / "rows.json").read_text()))


def test_each_part_round_trips(tagger, tmp_path):
    for part in (tagger.model.encoder, tagger.model.crf):
        part.save_pretrained(tmp_path)
        loaded = transformers.AutoModel.from_pretrained(tmp_path)
        assert type(loaded) is type(part)
        torch.testing.assert_close(loaded.state_dict(), part.state_dict())


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


def drop_a_weight(folder):
    weights = {name: value.clone() for name, value in load_file(folder / "model.safetensors").items()}
    del weights["crf.edge.bias"]
    save_file(weights, folder / "model.safetensors")


def pickle_the_weights(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def truncate(file):
    file.write_bytes(file.read_bytes()[:-50])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: truncate(folder / "model.safetensors"), "truncated"),
        (lambda folder: truncate(folder / "tokenizer.json"), "tokenizer"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (lambda folder: edit_config(folder, model_type="bert"), "not an sa_hf tagger"),
        (lambda folder: edit_config(folder, format_version=99), "Upgrade sa_hf"),
        (drop_a_weight, "lacks crf.edge.bias"),
        (pickle_the_weights, "model.safetensors"),
    ],
)
def test_a_damaged_checkpoint_never_loads(checkpoint, tmp_path, damage, message):
    damage(folder := Path(shutil.copytree(checkpoint, tmp_path / "copy")))
    with pytest.raises(InputError, match=message):
        sa_hf.pipeline(folder)


def test_the_wheel_tags_offline_outside_the_checkout(tmp_path, monkeypatch):
    assert run_python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT).returncode == 0
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    for name, limit in (("fast", 15_000_000), ("accurate", 35_000_000)):
        assert sum(file.stat().st_size for file in (tmp_path / "sa_hf/checkpoints" / name).iterdir()) <= limit
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    code = "import sa_hf.cli; print(sa_hf.__file__); sa_hf.cli.main(['tag', '-', '--format=html'])"
    result = run_python("-c", code, input="Which bank is best?", cwd=tmp_path)
    assert result.stdout.startswith(str(tmp_path))
    assert '<span data-act="Question"' in result.stdout
    assert result.stderr == ""
