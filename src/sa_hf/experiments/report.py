"""The results as Markdown tables and plots."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sa_hf.atomic import staged
from sa_hf.experiments import NAMES

_CONFUSED_SYSTEMS = ("MLP, concatenated vectors", "B-GRU, conversational GloVe", "B-LSTM, conversational GloVe")
_LEGEND = """# Results

Each cell is macro-F1 (accuracy), with ± the standard deviation where several seeds ran. A star marks a macro-F1
that differs from the bold row's at p < 0.05, by approximate randomisation on the first seed.
`qatar_living`, `bc3`, `discourse_redash` and `threads` are model-labelled. People labelled MRDA and LEDA.
"""

Table = dict[str, dict[str, dict[str, Any]]]  # By row, then column.


def write_report(results: dict[str, Any], folder: Path) -> None:
    sections = [_LEGEND]
    for name in (name for name in NAMES if name in results):
        result = results[name]
        plot = {"label-curve": _curves, "encoders": _confusions}.get(name, _dots)(result["systems"])
        with staged(folder / f"{name}.png") as draft:
            plot.savefig(draft, dpi=110)
        note = (
            f"General-purpose vectors: `{result['general_vectors']}`. Frozen encoder: `{result['sentence_encoder']}`."
        )
        note += " **A quick run: these figures only show that it works.**" * result["quick"]
        table = markdown_table(result["systems"], result["reference"])
        sections.append(f"## {name}\n\n{note}\n\n{table}\n\n![{name}]({name}.png)\n")
    with staged(folder / "results.md") as draft:
        draft.write_text("\n".join(sections), "utf-8")


def _columns(table: Table) -> list[str]:
    return list(dict.fromkeys(column for row in table.values() for column in row))


def markdown_table(table: Table, reference: str) -> str:
    def text(cell: dict[str, Any] | None) -> str:
        if cell is None:
            return ""
        spread = "" if cell["spread"] is None else f" ±{100 * cell['spread']:.1f}"
        star = "\\*" if cell["p"]["macro_f1"] < 0.05 else ""
        return f"{100 * cell['macro_f1']:.1f}{spread}{star} ({100 * cell['accuracy']:.1f})"

    columns = _columns(table)
    lines = [["", *columns], ["---"] * (len(columns) + 1)]
    lines += [
        [f"**{name}**" if name == reference else name, *map(text, map(row.get, columns))] for name, row in table.items()
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _dots(table: Table) -> Figure:
    columns = _columns(table)
    figure = Figure((3 + 1.9 * len(columns), 1.2 + 0.3 * len(table)), layout="constrained")
    for axes, column in zip(figure.subplots(1, len(columns), sharey=True, squeeze=False)[0], columns, strict=True):
        cells = {name: row[column] for name, row in reversed(table.items()) if column in row}
        spreads = [100 * (cell["spread"] or 0) for cell in cells.values()]
        axes.errorbar([100 * cell["macro_f1"] for cell in cells.values()], list(cells), xerr=spreads, fmt="o")
        axes.set_title(column, fontsize=9)
        axes.set_xlabel("Macro-F1")
        axes.grid(alpha=0.3)
    return figure


def _curves(table: Table) -> Figure:
    figure = Figure((6, 4), layout="constrained")
    axes = figure.subplots()
    for column in _columns(table):
        axes.plot(list(table), [100 * row[column]["macro_f1"] for row in table.values()], "o-", label=column)
    axes.set(xlabel="Share of the target's training labels", ylabel="Macro-F1")
    axes.legend()
    return figure


def _confusions(table: Table) -> Figure:
    """Summed over the targets, and shaded by share of the true label."""
    figure = Figure((12, 4.2), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(_CONFUSED_SYSTEMS)), _CONFUSED_SYSTEMS, strict=True):
        counts = np.sum([cell["confusion"] for cell in table[name].values()], 0)
        labels = next(iter(table[name].values()))["labels"]
        axes.imshow(counts / counts.sum(1, keepdims=True).clip(min=1), cmap="Blues", vmin=0, vmax=1.6)
        for (true, predicted), count in np.ndenumerate(counts):
            axes.text(predicted, true, str(count), ha="center", va="center")
        axes.set_xticks(range(len(labels)), labels, rotation=30)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(title=name, xlabel="Predicted", ylabel="True")
    return figure
