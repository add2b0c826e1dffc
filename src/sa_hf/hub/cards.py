"""Model and dataset cards."""

import inspect
import re
from typing import Any

from huggingface_hub import DatasetCardData, EvalResult, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from sa_hf.corpora import BUILDERS
from sa_hf.corpora.builder import Provenance

_TASK = "text-classification"  # The nearest that the Hub lists.
_templates = Environment(
    loader=PackageLoader("sa_hf", "hub"),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["cell"] = lambda text: re.sub(r"([\\|<>\[\]`*])", r"\\\1", " ".join(text.split()))


def _render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)


def model_card(
    name: str,
    config: Any,
    data_name: str,
    sources: dict[str, Provenance],
    results: dict[str, dict[str, Any]],
    command: str,
    origins: dict[str, str],
) -> str:
    """`name` is what `sa_hf.pipeline` takes to load the model, and `results` has the figures of each split.

    `origins` names the models that it was made from, by their role.
    """
    title = name.rpartition("/")[2]
    scores = [
        EvalResult(
            _TASK,
            data_name,
            data_name,
            metric,
            round(figures[key], 4),
            metric_name=label,
            dataset_split=split,
        )
        for split, figures in results.items()
        for key, metric, label in (("macro_f1", "f1", "Macro-F1"), ("accuracy", "accuracy", "Accuracy"))
    ]
    metadata = ModelCardData(
        language="en",
        library_name="sa_hf",
        pipeline_tag=_TASK,
        tags=["speech-acts", "dialogue-acts", "crf"],
        model_name=title,
        eval_results=scores,
    )
    return _render(
        "model_card.md",
        metadata=metadata.to_yaml(),
        name=title,
        location=name,
        labels=config.id2label.values(),
        encoder=config.encoder,
        structure=config.crf.structure,
        results=results,
        final_split=list(results)[-1],
        command=command,
        sources=sources,
        is_model_labelled=any("model" in facts.labelled_by for facts in sources.values()),
        origins=origins,
    )


def dataset_card(name: str) -> str:
    builder = BUILDERS[name]
    metadata = DatasetCardData(language="en", license="other", task_categories=[_TASK], pretty_name=name)
    return _render(
        "dataset_card.md",
        metadata=metadata.to_yaml(),
        name=name,
        description=inspect.getdoc(builder),
        sources=builder.SOURCES,
        configs=list(builder.LABELS),
    )
