"""What each part of the `fast` recipe adds, and how it does on a community that it never saw.

python benchmarks/ablation.py DATA -o DIR [--without SOURCE...]

By default it adds one part at a time. --without leaves out each source in turn (none leaves out nothing),
and has no teacher, which would have seen them.
DIR keeps the teacher's scores and the state, so a stopped run resumes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import torch

from sa_hf import GraphCrf, GraphCrfConfig
from sa_hf.corpora.labelled import LabelledData
from sa_hf.evaluation.report import evaluate_tagger
from sa_hf.evaluation.scores import score
from sa_hf.tagging import Tagger
from sa_hf.thread import LABELS
from sa_hf.training.distillation import teacher_scores
from sa_hf.training.run import check_and_split
from sa_hf.training.settings import Settings
from sa_hf.training.stages import CrfStage, EncoderStage, JointStage
from sa_hf.training.trainer import Trainer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PLAIN = Settings(
    vectors=MINILM, embedding_size=192, reversal=0.0, epochs=6, crf_epochs=3, batch_size=128, crf_sentences=30_000
)
STUDENT = replace(
    PLAIN,
    tune_vectors=True,
    vector_rate=0.2,
    max_vocabulary=32_000,
    dropout=0.15,
    word_dropout=0.05,
    balance=0.0,
    batch_size=256,
    epochs=5,
    crf_epochs=2,
    crf_sentences=60_000,
    crf_learning_rate=1e-3,
)


class Study:
    def __init__(self, data_dir: str, folder: Path) -> None:
        data = LabelledData(None, [data_dir], None)
        for name in ("threads", "archives"):
            data.add(name, "train", trust_file_name=False)
        check_and_split(data, list(LABELS), seed=0, has_teacher=True)
        self.train, self.validation, self.test = map(data.threads, ("train", "validation", "test"))
        self.folder = folder

    def trainer(self, train: list, settings: Settings, teacher: Tagger | None = None) -> Trainer:
        sources = {thread["source"] for thread in train}
        validation = [thread for thread in self.validation if thread["source"] in sources]
        scores = teacher_scores(teacher, train, self.folder) if teacher else None
        return Trainer(train, validation, list(LABELS), settings, self.folder, scores)

    def parts(self) -> None:
        @torch.no_grad()
        def report(name: str, trainer: Trainer, with_crf: bool = False) -> None:
            predict, figures = trainer.task.marginals if with_crf else trainer.task.local_scores, []
            for examples in map(trainer.examples, (self.validation, self.test)):
                figures.append(100 * score(examples.labels, predict(examples).argmax(1), LABELS)["macro_f1"])
            print(f"| {name} | {figures[0]:.1f} | {figures[1]:.1f} |", flush=True)

        threads = [thread for thread in self.train if thread["corpus"] == "threads"]
        for name, *recipe in (
            ("The encoder alone, on `threads`", threads, PLAIN),
            ("With gradient reversal", threads, replace(PLAIN, reversal=0.1)),
            ("With the labels of `archives`", self.train, PLAIN),
            ("With distillation", self.train, STUDENT, Tagger.load("accurate")),
        ):
            trainer = self.trainer(*recipe)
            trainer.fit(EncoderStage(trainer.task))
            report(name, trainer)

        tagger, state = trainer.tagger, trainer.state_folder
        for structure in ("NO-NO", "LC-RT", "LC-RTA", "LC-LC1"):
            tagger.crf = GraphCrf(GraphCrfConfig(input_size=tagger.config.crf.input_size, structure=structure))
            tagger.crf.node.load_state_dict(tagger.encoder.act_head.state_dict())
            trainer.state_folder = state / structure
            trainer.fit(CrfStage(trainer.task))
            report(f"With a CRF on {structure}", trainer, with_crf=True)
        trainer.task.settings = replace(trainer.task.settings, joint_epochs=1)
        trainer.fit(JointStage(trainer.task))
        report("With joint training", trainer, with_crf=True)

    def sources(self, sources: list[str]) -> None:
        for source in sources:
            (trainer := self.trainer([thread for thread in self.train if thread["source"] != source], PLAIN)).run()
            per_source = evaluate_tagger(Tagger(trainer.tagger, trainer.tokenizer), self.test)["per_source"]
            print(
                f"Without {source}:",
                *(f"{name} {100 * each['macro_f1']:.1f}" for name, each in per_source.items()),
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data")
    parser.add_argument("--without", nargs="+", metavar="SOURCE")
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    study = Study(arguments.data, arguments.output)
    if arguments.without:
        study.sources(arguments.without)
    else:
        study.parts()


if __name__ == "__main__":
    main()
