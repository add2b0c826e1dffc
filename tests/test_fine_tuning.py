import csv
import json

import pytest
import torch
from conftest import QUICK, labelled_threads, write_jsonl

import sa_hf
from sa_hf.corpora.labelled import LabelledData
from sa_hf.loading import load_checkpoint
from sa_hf.tagging import Tagger
from sa_hf.training.retagging import retag


def renamed(threads, **names):
    for comment in (comment for thread in threads for comment in thread["comments"]):
        comment["acts"] = [names.get(act, act) for act in comment["acts"]]
    return threads


def macro_f1(cli, model, threads):
    data = write_jsonl(model.parent / "scored.jsonl", threads)
    return json.loads(cli("evaluate", data, "--model", model, "--format=json").out)["macro_f1"]


def test_a_merged_tagset_starts_from_the_merged_answers(checkpoint):
    old, tokenizer = load_checkpoint(checkpoint)
    old.config.crf.temperature = 1.0
    threads = renamed(labelled_threads(8), Question="Act", Suggestion="Act", Statement="Note")
    before = Tagger(old, tokenizer).marginals(threads)
    after = Tagger(retag(old, tokenizer, threads, ["Act", "Note"]), tokenizer).marginals(threads)
    torch.testing.assert_close(after, torch.stack([before[:, 1] + before[:, 2], before[:, 0]], 1))


def test_a_split_label_starts_with_the_old_labels_probability(checkpoint):
    old, tokenizer = load_checkpoint(checkpoint)
    old.config.crf.temperature = 1.0
    threads = renamed(labelled_threads(5), Question="Why") + labelled_threads(3, seed=1)
    before = Tagger(old, tokenizer).marginals(threads)
    new = retag(old, tokenizer, threads, ["Statement", "Question", "Suggestion", "Why"])
    after = Tagger(new, tokenizer).marginals(threads)
    torch.testing.assert_close(after[:, 1] + after[:, 3], before[:, 1], atol=1e-3, rtol=0)


def by_colour(threads):
    for comment in (comment for thread in threads for comment in thread["comments"]):
        comment["acts"] = ["Red" if "red" in sentence else "Plain" for sentence in comment["sentences"]]
    return threads


def test_fine_tuning_learns_an_unrelated_tagset(cli, tmp_path):
    data = write_jsonl(tmp_path / "mine.jsonl", by_colour(labelled_threads(40)))
    assert cli("train", data, "--from", "fast", "-o", tmp_path / "m").status == 0
    assert macro_f1(cli, tmp_path / "m", by_colour(labelled_threads(20, seed=1))) > 0.9
    assert "fine-tuned from `fast`" in (tmp_path / "m" / "README.md").read_text()


def test_a_start_that_is_right_gives_way_only_to_a_clear_gain(cli, checkpoint, tmp_path):
    data = write_jsonl(tmp_path / "mine.jsonl", renamed(labelled_threads(20, seed=4), Question="Suggestion"))
    assert "starting weights are kept" in cli("train", data, "--from", checkpoint, "-o", tmp_path / "m").err
    old, new = (load_checkpoint(each)[0].encoder.directions.state_dict() for each in (checkpoint, tmp_path / "m"))
    torch.testing.assert_close(new, old, atol=0, rtol=0)


def test_rows_corrected_in_a_spreadsheet_train_as_they_are(cli, checkpoint, tmp_path):
    threads = labelled_threads(20)
    for thread in threads:
        thread["comments"].append({"text": "> the old tin is here\n\n+1 where is the lid ?"})
    cli("tag", write_jsonl(tmp_path / "raw.jsonl", threads), "--model", checkpoint, "-o", tmp_path / "rows.csv")
    rows = list(csv.reader((tmp_path / "rows.csv").read_text("utf-8-sig").splitlines()))
    with (tmp_path / "rows.csv").open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows(
            [["Ask " if cell == "Question" else cell for cell in row] for row in rows]
        )
    assert cli("train", tmp_path / "rows.csv", "--from", checkpoint, "-o", tmp_path / "m").status == 0
    assert macro_f1(cli, tmp_path / "m", renamed(labelled_threads(9, seed=1), Question="Ask")) > 0.95


def test_rows_sorted_in_a_spreadsheet_go_back_to_their_places_without_their_quotes(cli, tmp_path):
    thread = {"comments": [{"text": "Zero. Why? Any idea?"}, {"text": "> Why?\n\nTry it. Bye."}, {"text": "Ah."}]}
    header, *rows = cli("tag", write_jsonl(tmp_path / "a.jsonl", [thread]), "--format=csv").out.splitlines()
    (tmp_path / "rows.csv").write_text("\n".join([header.title(), *sorted(rows, key=lambda row: row.split(",")[-3])]))
    data = LabelledData(None, None, None)
    data.add(str(tmp_path / "rows.csv"), "train", trust_file_name=False)
    sentences = [comment["sentences"] for comment in data.threads("train")[0]["comments"]]
    assert sentences == [["Zero.", "Why?", "Any idea?"], ["Try it.", "Bye."], ["Ah."]]


@pytest.mark.parametrize("is_fine_tuning", [True, False])
def test_an_unlabelled_archive_is_a_domain_and_lends_no_labels(cli, checkpoint, tmp_path, is_fine_tuning):
    archive = write_jsonl(tmp_path / "archive.jsonl", renamed(labelled_threads(10, seed=2), Question="Wrong"))
    options = ["--from", checkpoint] if is_fine_tuning else QUICK
    assert (
        cli("train", checkpoint.parent / "mine.jsonl", "--unlabelled", archive, "-o", tmp_path / "m", *options).status
        == 0
    )
    assert sa_hf.pipeline(tmp_path / "m").model.config.encoder.num_domains == 3
    assert macro_f1(cli, tmp_path / "m", labelled_threads(9, seed=1)) > 0.95


def test_a_student_learns_from_raw_text(cli, checkpoint, tmp_path):
    archive = [
        {"comments": [{"text": "\n\n".join(each["sentences"])} for each in thread["comments"]]}
        for thread in labelled_threads(60, seed=3)
    ]
    data = write_jsonl(tmp_path / "archive.jsonl", archive)
    assert cli("distil", data, "--teacher", checkpoint, "-o", tmp_path / "m", *QUICK, "--joint-epochs=1").status == 0
    assert macro_f1(cli, tmp_path / "m", labelled_threads(9, seed=1)) > 0.95
    assert "model-labelled" in (tmp_path / "m" / "README.md").read_text()


def test_an_archives_copy_of_a_validation_thread_is_left_out(cli, checkpoint, tmp_path):
    telling = "where is the zebra , and where is the other zebra that I saw ?"
    validation = write_jsonl(tmp_path / "v.jsonl", [{"comments": [{"sentences": [telling], "acts": ["Question"]}]}])
    archive = write_jsonl(
        tmp_path / "archive.jsonl", [*labelled_threads(9), {"id": "new", "comments": [{"text": telling}]}]
    )
    result = cli("distil", archive, "--teacher", checkpoint, "--validation", validation, "-o", tmp_path / "m", *QUICK)
    assert "left out 1 unlabelled" in result.err
    assert "zebra" not in (tmp_path / "m" / "tokenizer.json").read_text()
