"""Time what users do beside its peer, in one run, on the CPU.

python benchmarks/speed.py DATA [SECTION...] [--pgmax PYTHON] [--minilm CHECKPOINT] [--plot FILE]

DATA holds threads/, sources/ and formats/. It needs the dev extra, fasttext-numpy2, python-crfsuite and GNU time.
"""

import argparse
import io
import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import datasets
import numpy as np
import peers
import torch
from matplotlib.figure import Figure
from sklearn import metrics

import sa_hf
from sa_hf.batching import batches
from sa_hf.cli import main as command_line
from sa_hf.embeddings.options import EmbeddingOptions
from sa_hf.embeddings.training import train_embeddings
from sa_hf.evaluation.report import evaluate_tagger
from sa_hf.evaluation.scores import score
from sa_hf.models.belief_propagation import Schedule, propagate
from sa_hf.output import WRITERS
from sa_hf.rows import split_thread
from sa_hf.structures import STRUCTURES
from sa_hf.thread import LABELS
from sa_hf.training.examples import acts_in, sentences_in
from sa_hf.training.settings import Settings
from sa_hf.training.stages import EncoderStage
from sa_hf.training.trainer import Trainer

SECTIONS = ("training", "models", "interfaces", "files", "graphs", "commands", "embeddings", "evaluation")
EXAMPLE = Path(__file__).parents[1] / "examples" / "thread.json"


def race(*jobs: Callable[[], object], repeats: int = 3) -> list[float]:
    """Each job's median seconds. They take turns, so that a slow moment falls on all."""

    def seconds(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return [statistics.median(times) for times in zip(*([*map(seconds, jobs)] for _ in range(repeats)), strict=True)]


def show(name: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {name} | {ours:.3g} s | {peer} | {theirs:.3g} s | {theirs / ours:.2f} |", flush=True)


def python(*arguments: object) -> subprocess.CompletedProcess:
    return subprocess.run(
        ["time", "-f", "%M", sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True
    )


def columns(threads: list) -> tuple[list[str], list[int]]:
    return list(sentences_in(threads)), [LABELS.index(act) for act in acts_in(threads)]


class Benchmark:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch, self.folder = arguments, scratch, arguments.data / "threads"
        self.train, self.validation, self.test = (
            list(sa_hf.read_threads(self.folder / f"{split}.jsonl")) for split in ("train", "validation", "test")
        )
        self.sentences, self.labels = columns(self.test)
        self.fast, self.stock = sa_hf.pipeline(device="cpu"), peers.StockBLstm(columns(self.train)[0])
        self.is_stock_trained = False

    def tag(self, inputs: object) -> list:
        self.fast.lookup.known.clear()  # Or each repeat would reuse the last one's tokenising.
        return list(self.fast(inputs))

    def training(self) -> None:
        def ours(**options: bool) -> Callable[[], object]:
            trainer = Trainer(self.train, self.validation, list(LABELS), Settings(epochs=1, **options))
            return partial(trainer.fit, EncoderStage(trainer.task))

        stock = partial(self.stock.train_epoch, *columns(self.train))
        mixed, full, theirs = race(ours(), ours(mixed_precision=False), stock, repeats=1)
        self.is_stock_trained = True
        show("An epoch of the encoder, with two validations", mixed, "Stock B-LSTM", theirs)
        show("The same without mixed precision", full, "Stock B-LSTM", theirs)

    def models(self) -> None:
        def f1(classify: peers.Classifier) -> float:
            return 100 * score(self.labels, classify(self.sentences), LABELS)["macro_f1"]

        if not self.is_stock_trained:
            self.stock.train_epoch(*columns(self.train))
        classifiers = {
            "Stock B-LSTM, one epoch": self.stock,
            "fastText": peers.fasttext_trigrams(*columns(self.train)),
            "TF-IDF SVM": peers.tfidf_svm(*columns(self.train)),
        }
        accurate = sa_hf.pipeline("accurate", device="cpu")
        jobs = {name: partial(classify, self.sentences) for name, classify in classifiers.items()}
        jobs["fast"] = partial(self.tag, self.test)
        slow = {
            "accurate": partial(accurate, self.test),
            "MiniLM pipeline": partial(peers.minilm_pipeline(), self.sentences),
        }
        times = dict(zip(jobs | slow, race(*jobs.values(), repeats=5) + race(*slow.values(), repeats=1), strict=True))

        scores = {name: f1(classify) for name, classify in classifiers.items()}
        scores |= {
            name: 100 * evaluate_tagger(tagger, self.test)["macro_f1"]
            for name, tagger in (("fast", self.fast), ("accurate", accurate))
        }
        if self.arguments.minilm:
            tagger = sa_hf.pipeline(self.arguments.minilm, device="cpu")
            scores["MiniLM pipeline"] = 100 * evaluate_tagger(tagger, self.test)["macro_f1"]
        show("`fast` on the test split", times["fast"], "Stock B-LSTM", times["Stock B-LSTM, one epoch"])
        show("`accurate` on the test split", times["accurate"], "MiniLM pipeline", times["MiniLM pipeline"])
        points = {name: (len(self.sentences) / times[name], macro_f1) for name, macro_f1 in scores.items()}
        for name, (speed, macro_f1) in points.items():
            print(f"{name}: macro-F1 {macro_f1:.1f}, {speed:,.0f} sentences/s")
        if self.arguments.plot:
            plot(points, self.arguments.plot)

    def interfaces(self) -> None:
        def against_stock(name: str, job: Callable[[], object], sentences: list[str], repeats: int = 3) -> None:
            ours, theirs = race(job, partial(self.stock, sentences), repeats=repeats)
            show(name, ours, "Stock B-LSTM", theirs)

        comments = [each["sentences"] for thread in self.test for each in thread["comments"]]
        short = [sentences for sentences in comments if 20 <= len(" ".join(sentences)) <= 120][:300]
        ours, theirs = race(lambda: [self.fast(" ".join(each)) for each in short], lambda: list(map(self.stock, short)))
        show("One short comment of the test split", ours / len(short), "Stock B-LSTM", theirs / len(short))
        greeting = ["Hi all.", "Which bank is best?"]
        [ours], [theirs] = (
            race(job, repeats=501) for job in (partial(self.fast, " ".join(greeting)), partial(self.stock, greeting))
        )
        show(f'"{" ".join(greeting)}"', ours, "Stock B-LSTM", theirs)
        against_stock("A stream: the train split", lambda: self.tag(iter(self.train)), columns(self.train)[0], 1)

        rows = datasets.Dataset.from_list(
            [{"comments": [{"sentences": each["sentences"]} for each in thread["comments"]]} for thread in self.test]
        )

        def add_rows(batch: dict) -> dict:
            return {"rows": self.tag([{"comments": comments} for comments in batch["comments"]])}

        against_stock(
            "`datasets.map`", lambda: rows.map(add_rows, batched=True, new_fingerprint="timed"), self.sentences
        )
        for size in (20_000, 200_000):
            texts = [self.sentences[index % len(self.sentences)] for index in range(size)]
            [seconds] = race(
                partial(self.tag, {"comments": [{"sentences": each} for each in batches(texts, 4)]}), repeats=1
            )
            print(f"One thread of {size:,} sentences: {seconds:.2f} s")

    @cached_property
    def mbox(self) -> Path:
        with tarfile.open(self.arguments.data / "sources" / "r-devel.tar.xz") as archive:
            months = [archive.extractfile(member).read() for member in archive if member.isfile()]
        (file := self.scratch / "list.mbox").write_bytes(b"\n".join(months))
        return file

    def files(self) -> None:
        spoken = [text for thread in sa_hf.read_threads(self.mbox) for text in split_thread(thread).sentences]
        command = ["tag", str(self.mbox), "-o", str(self.scratch / "rows.jsonl")]
        ours, theirs = race(partial(command_line, command), partial(self.stock, spoken), repeats=1)
        show(f"Raw mbox to JSONL, {len(spoken):,} sentences", ours, "Stock B-LSTM, already split", theirs)

        results = self.fast(self.test)
        for name, write in WRITERS.items():
            ours, theirs = race(
                lambda write=write: write(results, io.TextIOWrapper(io.BytesIO(), "utf-8")),
                lambda: [json.dumps(row) for rows in results for row in rows],
            )
            show(f"Writing {name}", ours, "`json.dumps`", theirs)

        for name in ("rows.csv", "rows.parquet"):
            command_line(["tag", str(self.folder / "test.jsonl"), "-o", str(self.scratch / name)])
        large = [
            self.mbox,
            *(self.arguments.data / "sources" / f"{name}.tar.xz" for name in ("github_rust", "stackexchange")),
        ]
        small = [self.arguments.data / "formats" / name for name in ("eml", "discourse", "reddit", "slack")]
        for path in (
            *large,
            self.folder / "train.jsonl",
            self.scratch / "rows.csv",
            self.scratch / "rows.parquet",
            *small,
        ):
            threads = []
            [ours] = race(lambda path=path, threads=threads: threads.extend(sa_hf.read_threads(path)), repeats=1)
            show(
                f"Reading `{path.name}`", ours, "Splitting and tagging it", *race(partial(self.tag, threads), repeats=1)
            )

    def graphs(self) -> None:
        inputs = self.fast.preprocess(list(map(split_thread, self.test)))
        with torch.inference_mode():
            vectors, sizes = (
                self.fast.model.encoder.encode(inputs["input_ids"], inputs["attention_mask"]),
                inputs["comment_sizes"],
            )
        for structure in STRUCTURES:
            crf = self._crf(structure)
            with torch.inference_mode():
                [seconds] = race(partial(crf, vectors, sizes))
                potentials = crf.potentials(vectors, sizes)
                print(f"{structure}: {len(potentials[2].later):,} edges, {1000 * seconds:.0f} ms")
                if structure == "LC-LC":
                    show(
                        "LC-LC marginals",
                        seconds,
                        "python-crfsuite",
                        self._crfsuite(potentials[0].T.log_softmax(1), sizes),
                    )
                if structure in ("LC-FC1", "FC-FC") and self.arguments.pgmax:
                    self._against_pgmax(structure, *potentials)

    def _crf(self, structure: str) -> sa_hf.GraphCrf:
        """The bundled weights on another graph."""
        bundled = self.fast.model.crf
        crf = sa_hf.GraphCrf(sa_hf.GraphCrfConfig(input_size=bundled.config.input_size, structure=structure))
        types = torch.arange(len(crf.edge.bias) // 72).clamp(max=1)
        edge = {
            f"edge.{name}": value.unflatten(0, (2, -1, 36))[:, types].flatten(0, 2)
            for name, value in bundled.edge.state_dict().items()
        }
        crf.load_state_dict(bundled.state_dict() | edge)
        return crf

    def _crfsuite(self, scores: torch.Tensor, sizes: list[list[int]]) -> float:
        """It gets each sentence's six scores as features, which spares it the 256 that ours reads."""
        import pycrfsuite

        lengths, trainer, tagger = list(map(sum, sizes)), pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
        chains = [
            [dict(zip(LABELS, row, strict=True)) for row in chain.exp().tolist()] for chain in scores.split(lengths)
        ]
        for chain, thread in zip(chains, self.test, strict=True):
            trainer.append(chain, list(acts_in([thread])))
        trainer.train(file := str(self.scratch / "crfsuite"))
        tagger.open(file)

        def marginals(chain: list[dict]) -> list[list[float]]:
            tagger.set(chain)
            return [[tagger.marginal(label, position) for label in LABELS] for position in range(len(chain))]

        return race(lambda: list(map(marginals, chains)))[0]

    def _against_pgmax(self, structure: str, nodes: torch.Tensor, edges: torch.Tensor, graph: object) -> None:
        schedule = Schedule(max_iterations=20, tolerance=-1)  # No early stop, since PGMax has none.
        given, found = self.scratch / "potentials.npz", self.scratch / "marginals.npy"
        np.savez(
            given,
            nodes=nodes,
            edges=edges,
            earlier=graph.earlier,
            later=graph.later,
            iterations=20,
            damping=schedule.damping,
        )
        command = [self.arguments.pgmax, Path(__file__).with_name("pgmax_peer.py"), given, found]
        theirs = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        graph = graph._replace(has_loops=torch.ones_like(graph.has_loops))
        gap = np.abs(propagate(nodes, edges, graph, schedule).beliefs.softmax(0).T.numpy() - np.load(found)).max()
        [ours] = race(partial(propagate, nodes, edges, graph, schedule))
        show(f"20 iterations on {structure}; marginals within {gap:.0e}", ours, "PGMax", theirs)

    def commands(self) -> None:
        cold = (
            partial(python, "-m", "sa_hf", "tag", EXAMPLE),
            partial(python, "-c", "from transformers import PreTrainedModel"),
        )
        ours, theirs = race(*cold)
        show("`sa-hf tag` on a small file, cold", ours, "Importing `PreTrainedModel`", theirs)
        for copies in (1, 10):
            (file := self.scratch / "copies.jsonl").write_bytes((self.folder / "train.jsonl").read_bytes() * copies)
            peak = python("-m", "sa_hf", "tag", file, "-o", self.scratch / "rows.jsonl").stderr.split()[-1]
            print(f"Peak memory on {copies} x the train split: {int(peak) / 1024:.0f} MB")

    def embeddings(self) -> None:
        jobs = (
            partial(train_embeddings, self.train, self.scratch / "v.bin", EmbeddingOptions(each))
            for each in ("glove", "word2vec")
        )
        ours, theirs = race(*jobs, repeats=1)
        show("GloVe on the train split", ours, "gensim's skip-gram", theirs)

    def evaluation(self) -> None:
        ours, theirs = race(
            partial(evaluate_tagger, self.fast, self.test),
            lambda: metrics.classification_report(self.labels, self.stock(self.sentences), zero_division=0),
        )
        show("Evaluating on the test split", ours, "Stock B-LSTM and scikit-learn", theirs)


def plot(points: dict[str, tuple[float, float]], file: Path) -> None:
    figure = Figure((6.5, 4), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        axes.plot(*point, "o", color="tab:blue" if name in ("fast", "accurate") else "gray")
        axes.annotate(name, point, (0, 7), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Sentences a second", ylabel="Macro-F1 on the test split")
    axes.margins(0.13)
    axes.grid(alpha=0.3)
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--pgmax", help="a Python that has PGMax")
    parser.add_argument("--minilm", help="a fine-tuned MiniLM with no CRF, for its F1")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    datasets.disable_progress_bars()
    print("| Task | sa_hf | Peer | Its time | Ratio |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments, Path(scratch))
        for section in arguments.sections or SECTIONS:
            getattr(benchmark, section)()


if __name__ == "__main__":
    main()
