"""Giving a trained tagger a new tagset without losing what it knows.

Each old state lives on under the new label that it most often meets. A label that gets none
takes a copy of the state that it is likeliest to be mistaken for. A label's probability is the
sum of its states', so a tagset that only merges old labels starts with exactly the old answers.
"""

from typing import Any

import torch
from torch import Tensor

from sa_hf.models import SpeechActTagger, SpeechActTaggerConfig
from sa_hf.tagging import Tagger
from sa_hf.thread import Thread
from sa_hf.training.examples import acts_in


def retag(
    old: SpeechActTagger, tokenizer: Any, threads: list[Thread], labels: list[str], **encoder_settings: Any
) -> SpeechActTagger:
    old_labels = [old.config.id2label[index] for index in old.crf.label_of_state.tolist()]
    meetings = _meetings(old, tokenizer, threads, labels)[old.crf.label_of_state]  # [old states, new labels]
    state_labels = [
        labels.index(name) if name in labels else int(row.argmax())
        for name, row in zip(old_labels, meetings, strict=True)
    ]
    origins = list(range(len(state_labels)))
    for label in sorted(set(range(len(labels))) - set(state_labels)):
        state_labels.append(label)
        origins.append(int(meetings[:, label].argmax()))

    # States of one origin divide its probability as their labels do.
    shares = meetings[origins, state_labels] + 1
    shares /= torch.zeros(len(old_labels)).index_add(0, torch.tensor(origins), shares)[origins]

    shared = {
        "id2label": dict(enumerate(labels)),
        "state_labels": None if state_labels == list(range(len(labels))) else state_labels,
    }
    encoder = old.config.encoder.to_dict() | shared | encoder_settings
    new = SpeechActTagger(
        SpeechActTaggerConfig(encoder=encoder, crf=old.config.crf.to_dict() | shared | {"temperature": 1.0})
    )
    weights = {
        name: _copy_states(name, value, origins, len(old_labels), shares.log())
        for name, value in old.state_dict().items()
    }
    new.load_state_dict(
        {name: fresh if "domain_head" in name else weights[name] for name, fresh in new.state_dict().items()}
    )
    return new


def _meetings(old: SpeechActTagger, tokenizer: Any, threads: list[Thread], labels: list[str]) -> Tensor:
    """How much of each old label's probability falls on the sentences of each new one: [old labels, new labels]."""
    threads = [thread for thread in threads if any(acts_in([thread]))]
    is_label = torch.tensor([[act == label for label in labels] for act in acts_in(threads)])
    return Tagger(old, tokenizer).marginals(threads).T @ is_label.float()


def _copy_states(name: str, value: Tensor, origins: list[int], old_states: int, log_shares: Tensor) -> Tensor:
    layer, _, kind = name.rpartition(".")
    if layer in ("encoder.act_head", "crf.node"):
        return value[origins] + (log_shares if kind == "bias" else 0)
    if layer == "crf.position":
        return value[:, origins]
    if layer == "crf.edge":
        return value.unflatten(0, (-1, old_states, old_states))[:, origins][:, :, origins].flatten(0, 2)
    return value
