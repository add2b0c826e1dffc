import json

import sa_hf
from sa_hf.corpora import archives
from sa_hf.corpora.labelled import named_threads
from sa_hf.corpora.overlap import telling_prints
from sa_hf.corpora.standoff import fingerprint
from sa_hf.training.examples import acts_in


def long_sentence(word):
    return f"The {word} has stood in the corner of the kitchen for many years now."


def test_threads_of_the_labelled_corpus_are_left_out_by_id_and_by_text(tmp_path, monkeypatch):
    anchors = [[0, *fingerprint(long_sentence(word)), "Statement"] for word in ("secret", "template")]
    entry = {"id": "known", "source": "wikipedia_talk", "split": "test", "comments": [{"id": "0", "anchors": anchors}]}
    monkeypatch.setattr(archives, "read_labels", lambda: [entry])
    words = {"known": ["edited"], "renamed": ["secret", "jar"], "new": ["oven"], "repeat": ["oven"]}
    words |= {f"bot{number}": ["template", f"tin{number}", f"lid{number}"] for number in range(5)}
    disputes = [
        {"conv_id": name, "utterances": [{"text": long_sentence(word)} for word in its]} for name, its in words.items()
    ]
    (tmp_path / "wikitactics.json").write_text(json.dumps(disputes))
    kept = sa_hf.load_corpus("archives", "wikipedia_talk", tmp_path)["train"]["id"]
    assert list(kept) == ["new", *(f"bot{number}" for number in range(5))]


def test_the_real_forum_has_labels_and_no_held_out_speech(shared_data):
    threads = list(named_threads(sa_hf.load_corpus("archives", "qatar_living", shared_data / "sources")["train"]))
    files = [shared_data / "threads" / f"{split}.jsonl" for split in ("validation", "test")]
    comments = [comment for thread in sa_hf.read_threads(files) for comment in thread["comments"]]
    pairs = (pair for comment in comments for pair in zip(comment["sentences"], comment["acts"], strict=True))
    # One member's signature, labelled Other, is in enough threads to pass as a stock phrase.
    held_out = {fingerprint(sentence) for sentence, act in pairs if act != "Other"}
    assert sum(map(bool, acts_in(threads))) > 6_500
    assert not any(telling_prints(thread) & held_out for thread in threads)
