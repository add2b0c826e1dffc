import gzip
import pickle
import random

import numpy as np
import pytest
import torch
from conftest import QUICK, write_jsonl
from gensim.models import KeyedVectors

import sa_hf
from sa_hf.embeddings import glove
from sa_hf.embeddings.files import read_vectors, write_vectors

SENTENCES = [random.Random(seed).choices(range(7), k=seed % 9) for seed in range(60)]
WORDS, VECTORS = ["Oven", "the", "café", "stove"], np.array([[1, 0.5], [-2, 0], [3, 1e-5], [1, 0.5]], np.float32)


def test_cooccurrences_equal_a_plain_count(monkeypatch):
    monkeypatch.setattr(glove, "_TOKENS_A_PASS", 20)
    expected = np.zeros((7, 7))
    for words in SENTENCES:
        for i, j in np.ndindex(len(words), len(words)):
            expected[words[i], words[j]] += 1 / abs(i - j) if 0 < abs(i - j) <= 3 else 0
    np.testing.assert_allclose(glove.count_cooccurrences(SENTENCES, 7, 3).toarray(), expected, rtol=1e-5)


def test_gloves_gradient_is_that_of_its_loss():
    counts = glove.count_cooccurrences(SENTENCES[:9], 8, 3) * 40
    vectors, biases = torch.randn(2, 8, 3, requires_grad=True), torch.randn(2, 8, requires_grad=True)
    dense = torch.from_numpy(counts.toarray())
    errors = vectors[0] @ vectors[1].T + biases[0][:, None] + biases[1] - dense.clamp(min=1e-9).log()
    expected = torch.autograd.grad(((dense / 100).clamp(max=1) ** 0.75 * errors**2).sum() / 2, [vectors, biases])
    torch.testing.assert_close(
        glove.gradients(vectors.detach(), biases.detach(), counts), expected, atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("method", ["glove", "word2vec"])
def test_words_of_one_topic_end_up_together(cli, tmp_path, method):
    rng, topics = random.Random(0), [[start + end for end in "bcdfghjklmnp"] for start in ("ro", "ti", "su")]
    texts = [f"> quoted words\n\n{' '.join(rng.choices(rng.choice(topics), k=12))}\n-- \nsigned" for _ in range(1500)]
    secret = {"comments": [{"text": "The zebra and zebra and zebra and zebra and zebra walk in."}]}
    data = write_jsonl(tmp_path / "a.jsonl", [secret, *({"comments": [{"text": text}]} for text in texts)])
    options = ["--method", method, "--size=8", "--epochs=20", "--exclude", write_jsonl(tmp_path / "b.jsonl", [secret])]
    assert "left out 1 threads" in cli("embeddings", data, "-o", tmp_path / "v.bin", *options).err
    vectors = KeyedVectors.load_word2vec_format(tmp_path / "v.bin", binary=True)
    assert set(vectors.index_to_key) == {word for topic in topics for word in topic}
    assert {word for word, _ in vectors.most_similar("rob", topn=11)} == set(topics[0][1:])


@pytest.mark.parametrize("name", ["v.bin", "v.txt", "v.bin.gz", "v.vec.gz", "v"])
def test_word2vec_files_round_trip(tmp_path, name):
    write_vectors(WORDS, VECTORS, tmp_path / name)
    words, vectors = read_vectors(tmp_path / name)
    assert words == WORDS
    np.testing.assert_array_equal(vectors, VECTORS)


def test_a_glove_file_with_spaces_in_words_and_windows_line_ends(tmp_path):
    (tmp_path / "v.txt.gz").write_bytes(gzip.compress(b"\xef\xbb\xbfthe 1 2\r\n. . . 3 4e-1 \r\n\r\n"))
    words, vectors = read_vectors(tmp_path / "v.txt.gz")
    assert words == ["the", ". . ."]
    np.testing.assert_allclose(vectors, [[1, 2], [3, 0.4]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps(WORDS), "it is a pickle"),
        (b"the 1 2\noven 3\n", "line 2 is not a word and 2 numbers"),
        (b"3 2\nthe 1 2\n", "ends after 1 of its 3 words"),
        (b"2 2\nthe \0\0\0\0\0", "end of input"),
        (b"", "empty"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(sa_hf.InputError, match=message):
        read_vectors(tmp_path / "v")


def test_training_from_a_file_reports_coverage(cli, checkpoint, tmp_path):
    write_vectors(WORDS, VECTORS, tmp_path / "v.bin")
    result = cli(
        "train", checkpoint.parent / "mine.jsonl", "--vectors", tmp_path / "v.bin", "-o", tmp_path / "m", *QUICK
    )
    assert "13.3% of the distinct words" in result.err  # Two of 15.
    tagger = sa_hf.pipeline(tmp_path / "m")
    oven, stove, the = tagger.model.encoder.embedding.weight[tagger.tokenizer("oven stove the").input_ids]
    assert torch.equal(oven, stove)
    assert not torch.equal(oven, the)
