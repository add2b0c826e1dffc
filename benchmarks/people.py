"""Score taggers on labels that people gave: python benchmarks/people.py DATA MODEL... [--split validation]

DATA holds human/advice, human/bc3 and human/leda. No bundled model saw any of these labels.
"""

import argparse
import csv
import re
from collections import defaultdict
from pathlib import Path

from sklearn.metrics import f1_score

import sa_hf
from sa_hf.corpora.labelled import named_threads
from sa_hf.evaluation.report import evaluate_tagger
from sa_hf.training.examples import acts_in


def advice(folder: Path, split: str) -> list[dict]:
    """Reddit replies, as lone comments. The set is tokenised, so clitics and marks are joined up again."""
    replies = defaultdict(list)
    for file in sorted(folder.glob(f"*_{'dev' if split == 'validation' else split}.tsv")):
        for row in csv.DictReader(file.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            reply, _, position = row["ID"].rpartition("-")
            text = re.sub(r" (n['’]t\b|['’](?:s|re|m|ve|ll|d)\b|[.,?!:;)])", r"\1", row["Sentence"])
            replies[reply].append((int(position), text, row["DS_Label"] == "1"))
    ordered = map(sorted, replies.values())
    return [
        {"comments": [{"sentences": [row[1] for row in rows], "acts": [row[2] for row in rows]}]} for rows in ordered
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    leda, bc3 = (
        list(named_threads(sa_hf.load_corpus(name, data_dir=arguments.data)[arguments.split]))
        for name in ("leda", "bc3")
    )
    reddit = advice(arguments.data / "human" / "advice", arguments.split)
    is_asked = [act in ("Request", "Proposal") for act in acts_in(bc3)]
    print(f"| Model | LEDA, macro-F1 | Advice, F1 of {len(list(acts_in(reddit)))} | BC3, F1 of {len(is_asked)} |")
    for model in arguments.models:
        tagger = sa_hf.pipeline(model)
        suggests = [row["label"] == "Suggestion" for rows in tagger(reddit) for row in rows]
        asks = [row["label"] in ("Question", "Suggestion") for rows in tagger(bc3) for row in rows]
        figures = (
            evaluate_tagger(tagger, leda)["macro_f1"],
            f1_score(list(acts_in(reddit)), suggests),
            f1_score(is_asked, asks),
        )
        print(f"| {model} | {' | '.join(f'{100 * each:.1f}' for each in figures)} |")


if __name__ == "__main__":
    main()
