"""Checking labelled threads before any time is spent on them."""

import random
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from sa_hf.corpora.labelled import Placed, has_labels
from sa_hf.corpora.overlap import overlap_test, telling_prints
from sa_hf.errors import InputError
from sa_hf.thread import LABELS

_MOST_VALIDATION_THREADS = 1000


def infer_labels(threads: list[Placed]) -> list[str]:
    """The labels in use, less what look like typing mistakes: `conform_labels` will then point those out."""
    counts = Counter(act for _, thread in threads for comment in thread["comments"] for act in comment["acts"] if act)
    spellings = {label.casefold(): label for label in [*reversed(dict(counts.most_common())), *LABELS]}
    totals: Counter[str] = Counter()
    for label, count in counts.items():
        totals[spellings[label.casefold()]] += count
    own = sorted(totals.keys() - set(LABELS))

    def is_mistake(label: str) -> bool:
        common = [other for other, _ in totals.most_common(50) if totals[other] > 10 * totals[label] or other in LABELS]
        is_stray = len(own) == 1 and len(totals) > 2 and totals[label] <= 2
        return is_stray or bool(get_close_matches(label, common, cutoff=0.85))

    return [label for label in LABELS if label in totals] + [label for label in own if not is_mistake(label)]


def conform_labels(threads: list[Placed], labels: Sequence[str], advice: str) -> None:
    """Respell acts that differ from a label only in case, and refuse any other."""
    spellings = {label.casefold(): label for label in labels} | {label: label for label in labels}
    for place, thread in threads:
        for number, comment in enumerate(thread["comments"], 1):
            for position, act in enumerate(comment["acts"]):
                if act is not None and not (spellings.get(act) or spellings.get(act.casefold())):
                    origin = f" ({comment['origin']})" if comment.get("origin") else ""
                    raise InputError(
                        f"{place}, comment {number}{origin}, sentence {position + 1}: unknown label {act!r}. "
                        f"The labels are {', '.join(labels)}. {advice}"
                    )
            comment["acts"] = [act and (spellings.get(act) or spellings[act.casefold()]) for act in comment["acts"]]


def check_disjoint(splits: dict[str, list[Placed]]) -> None:
    """A thread is in two splits if its whole text is, or if its id is with some of its text."""
    seen: dict[object, tuple[str, str]] = {}
    for split, threads in splits.items():
        for place, thread in threads:
            sentences = [sentence for comment in thread["comments"] for sentence in comment["sentences"]]
            # Short texts, such as "Thanks!", recur by chance.
            keys: list[object] = [(str(thread.get("id")), each) for each in sentences if len(each) > 30]
            keys += [(str(thread.get("id")), *sentences), tuple(sentences) if len(sentences) > 1 else place]
            for key in keys if sentences else ():
                other_split, other_place = seen.setdefault(key, (split, place))
                if other_split != split:
                    raise InputError(
                        f"thread {thread.get('id')} is in two splits: "
                        f"{other_split} ({other_place}) and {split} ({place})"
                    )


def drop_unlabelled_copies(splits: dict[str, list[Placed]]) -> int:
    """An archive often holds the very threads that were labelled. Returns how many were dropped from training."""
    train = splits["train"]
    held_out = [thread for split, threads in splits.items() if split != "train" for _, thread in threads]
    unlabelled = (thread for _, thread in train if not has_labels(thread))
    overlaps = overlap_test(unlabelled, {each for thread in held_out for each in telling_prints(thread)})
    splits["train"] = [each for each in train if has_labels(each.thread) or not overlaps(each.thread)]
    return len(train) - len(splits["train"])


def hold_out(threads: list[Placed], seed: int, needs_labels: bool = True) -> tuple[list[Placed], list[Placed]]:
    """Set aside a tenth of the labelled threads for validation. Where a teacher will label them, any will do."""
    usable = [i for i, (_, thread) in enumerate(threads) if has_labels(thread)]
    if not needs_labels and len(usable) < 2:
        usable = [i for i, (_, thread) in enumerate(threads) if any(each["sentences"] for each in thread["comments"])]
    if len(usable) < 2:
        wanted = "labels in `acts`" if needs_labels else "sentences"
        raise InputError(f"training needs at least two threads with {wanted}, and found {len(usable)}")
    chosen = set(random.Random(seed).sample(usable, min(max(len(usable) // 10, 1), _MOST_VALIDATION_THREADS)))
    return [each for i, each in enumerate(threads) if i not in chosen], [threads[i] for i in sorted(chosen)]
