import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from loopback_hub import LoopbackHub

# The Hub's libraries read these on import. No test may reach another host, or the user's cache and token.
HUB = LoopbackHub()
HOME = tempfile.TemporaryDirectory(prefix="sa-hf-tests-")
for name in [name for name in os.environ if name.startswith("HF_")]:
    del os.environ[name]
os.environ.update(
    HF_ENDPOINT=HUB.url,
    HF_HOME=HOME.name,
    HF_HUB_DISABLE_XET="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    SA_HF_CORPUS_MIRROR=f"{HUB.url}/mirror",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
QUICK = ["--hidden-size=16", "--embedding-size=16", "--epochs=6", "--crf-epochs=2", "--batch-size=8"]
QUICK += ["--learning-rate=0.03"]


def labelled_threads(count, seed=0):
    rng = random.Random(seed)
    shapes = {"Question": "where is the {} ?", "Suggestion": "try the {} now", "Statement": "the {} is here ."}
    threads = []
    for number in range(count):
        comments = []
        for author in "ab":
            acts = rng.choices(list(shapes), k=rng.randint(2, 3))
            things = [" ".join(rng.choices(["red", "old", "big", "oven", "tin", "lid", "jar"], k=3)) for _ in acts]
            sentences = [shapes[act].format(thing) for act, thing in zip(acts, things, strict=True)]
            comments.append({"author": author, "sentences": sentences, "acts": acts})
        threads.append({"id": f"{seed}-{number}", "source": ("bakery", "garage")[number % 2], "comments": comments})
    return threads


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)


@pytest.fixture
def cli(capsys):
    from sa_hf.cli import main

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run


@pytest.fixture(scope="session")
def tagger():
    import sa_hf

    return sa_hf.pipeline(device="cpu")


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    from sa_hf.cli import main

    folder = tmp_path_factory.mktemp("trained")
    data = write_jsonl(folder / "mine.jsonl", labelled_threads(40))
    assert main(["train", str(data), "-o", str(folder / "model"), "--labelled-by=people", "--terms=CC0", *QUICK]) == 0
    return folder / "model"


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("bert")
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] the oven stove kettle where is try now here ? .".split()  # noqa: SIM905
    torch.manual_seed(0)
    config = transformers.BertConfig(vocab_size=len(words), hidden_size=24, num_hidden_layers=1, intermediate_size=8)
    bert = transformers.BertModel(config)
    bert.embeddings.word_embeddings.weight.data[7] = bert.embeddings.word_embeddings.weight.data[6]
    bert.save_pretrained(folder)
    transformers.BertTokenizer({word: i for i, word in enumerate(words)}).save_pretrained(folder)
    return folder


@pytest.fixture
def hub(monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)
    monkeypatch.setenv("HF_TOKEN", HUB.TOKEN)
    return HUB


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the third-party corpora in ../shared/data")
    return folder
