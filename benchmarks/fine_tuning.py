"""Fine-tune `fast` on 40 threads with a merged tagset, beside merging its own output.

python benchmarks/fine_tuning.py THREADS_FOLDER
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sa_hf
from sa_hf.evaluation.scores import score
from sa_hf.training.examples import acts_in

MERGED = {
    "Statement": "Tell",
    "Response": "Tell",
    "Question": "Ask",
    "Suggestion": "Ask",
    "Polite": "Rest",
    "Other": "Rest",
}
LABELS = sorted(set(MERGED.values()))


def merged(acts: list[str]) -> list[str]:
    return [MERGED.get(act, act) for act in acts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    # The validation threads are new to the model's weights, as a user's would be.
    validation, test = (list(sa_hf.read_threads(folder / f"{split}.jsonl")) for split in ("validation", "test"))

    def macro_f1(model: str | Path) -> float:
        predicted = [row["label"] for rows in sa_hf.pipeline(model)(test) for row in rows]
        truth, answers = (list(map(LABELS.index, merged(each))) for each in (list(acts_in(test)), predicted))
        return 100 * score(truth, answers, LABELS)["macro_f1"]

    print(f"Merging the output: macro-F1 {macro_f1('fast'):.2f}")
    for seed in range(3):
        threads = [
            {"comments": [comment | {"acts": merged(comment["acts"])} for comment in thread["comments"]]}
            for thread in random.Random(seed).sample(validation, 40)
        ]
        with tempfile.TemporaryDirectory() as scratch:
            (data := Path(scratch, "mine.json")).write_text(json.dumps(threads))
            start = time.perf_counter()
            command = [sys.executable, "-m", "sa_hf", "train", data, "--from", "fast", "-o", Path(scratch, "model")]
            subprocess.run(command, check=True, capture_output=True)
            seconds = time.perf_counter() - start
            print(f"Fine-tuning, sample {seed}: {seconds:.0f} s, macro-F1 {macro_f1(Path(scratch, 'model')):.2f}")


if __name__ == "__main__":
    main()
