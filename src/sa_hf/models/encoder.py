"""The sentence encoder, recurrent or a transformer, with its act head and its adversarial domain head."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import initialization
from transformers.utils import ModelOutput

from sa_hf.models import lstm_kernel
from sa_hf.models.backbones import build_backbone
from sa_hf.models.base import UNLABELLED, CheckedModel
from sa_hf.models.configs import SpeechActEncoderConfig
from sa_hf.models.gradients import scale_gradient


@dataclass
class EncoderOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None  # [N, K]
    vectors: Tensor | None = None  # [N, H]
    domain_logits: Tensor | None = None  # [N, domains]
    act_losses: Tensor | None = None  # [N]
    domain_losses: Tensor | None = None  # [N]


class SpeechActEncoder(CheckedModel):
    config_class = SpeechActEncoderConfig

    def __init__(self, config: SpeechActEncoderConfig) -> None:
        super().__init__(config)
        self.backbone = build_backbone(config.backbone) if config.backbone else None
        if self.backbone is None:
            self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
            # One module a direction, each fed its own word order: padding then only trails, and needs no packing.
            cell = nn.LSTM if config.cell == "lstm" else nn.GRU
            self.directions = nn.ModuleList(
                cell(config.embedding_size, config.hidden_size, batch_first=True)
                for _ in range(1 + config.bidirectional)
            )
        self.dropout = nn.Dropout(config.dropout)
        self.act_head = nn.Linear(config.vector_size, config.num_states)
        self.domain_head = None
        if config.num_domains > 1:
            self.domain_head = nn.Sequential(
                nn.Linear(config.vector_size, config.domain_hidden_size),
                nn.ReLU(),
                nn.Linear(config.domain_hidden_size, config.num_domains),
            )
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        for parameter in module.parameters(recurse=False):
            if isinstance(module, nn.Embedding):
                initialization.normal_(parameter, std=0.3)
            elif parameter.dim() > 1:
                initialization.xavier_uniform_(parameter)
            else:
                initialization.zeros_(parameter)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embedding if self.backbone is None else self.backbone.get_input_embeddings()

    def encode(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """From N sentences padded on the right, [N, L], to their vectors, [N, H]."""
        if input_ids.shape[1] == 0:
            input_ids, attention_mask = input_ids.new_zeros(len(input_ids), 1), None
        if attention_mask is None:
            attention_mask = torch.ones_like(input_ids)
        if len(input_ids) == 0:
            return self.act_head.weight.new_zeros(0, self.config.vector_size)
        lengths = attention_mask.sum(1).clamp(min=1)

        is_cpu_inference = input_ids.is_cpu and not (self.training or torch.is_grad_enabled())
        if is_cpu_inference and self.backbone is None and self.config.cell == "lstm" and len(lengths) > 16:
            ids = torch.stack(self._reading_orders(input_ids, lengths))
            return lstm_kernel.pooled_states(self.embedding, self.directions, ids, lengths, self.config.pooling)
        # In half precision, padding would make a sentence's scores depend on its batch.
        slack = 0 if is_cpu_inference and self.backbone is not None else 12
        groups = list(_length_groups(sorted(lengths.tolist()), slack, 4096 if input_ids.is_cpu else 65_536))
        if len(groups) == 1:
            return self.pooled_states(input_ids[:, : groups[0][1]], lengths)
        order = lengths.argsort()
        parts = [self.pooled_states(input_ids[order[rows], :longest], lengths[order[rows]]) for rows, longest in groups]
        return torch.cat(parts)[order.argsort()]

    def pooled_states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """`encode` for one group of sentences, in one pass."""
        is_word = torch.arange(ids.shape[1], device=ids.device) < lengths[:, None]
        if self.backbone is None:
            states = self._recurrent_states(ids, lengths)
        else:
            states = self.backbone(input_ids=ids, attention_mask=is_word.long()).last_hidden_state
        pooling, precision = self.config.pooling, self.act_head.weight.dtype
        if pooling == "final":
            pooled = states[torch.arange(states.shape[0]), lengths - 1]
        elif pooling == "max":
            pooled = states.where(is_word[..., None], -1).max(1).values
        else:
            pooled = (states * is_word[..., None]).sum(1, dtype=precision) / lengths[:, None]
        return pooled.to(precision)

    def _reading_orders(self, ids: Tensor, lengths: Tensor) -> list[Tensor]:
        if not self.config.bidirectional:
            return [ids]
        return [ids, ids.gather(1, (lengths[:, None] - 1 - torch.arange(ids.shape[1], device=ids.device)).clamp(min=0))]

    def _recurrent_states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        words = self.embedding(torch.stack(self._reading_orders(ids, lengths)))  # [D, N, L, E]
        if self.training:
            words = words * self.dropout(torch.ones_like(words[:, :, :1]))  # One mask for all of a sentence.
        return torch.cat([rnn(each)[0] for rnn, each in zip(self.directions, words.unbind(), strict=True)], -1)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        domains: Tensor | None = None,
        reversal: float = 1.0,
        label_offsets: Tensor | None = None,
    ) -> EncoderOutput:
        """The loss sums those of `labels` ([N], -100 where unknown; or probabilities, [N, K]) and `domains`, [N].

        The domain loss reaches the encoder multiplied by `-reversal`. `label_offsets`, [K], is added to the logits.
        """
        vectors = self.encode(input_ids, attention_mask)
        dropped = self.dropout(vectors)
        logits = self.label_logits(self.act_head(dropped))
        logits = logits if label_offsets is None else logits + label_offsets
        loss = domain_logits = act_losses = domain_losses = None
        if labels is not None:
            act_losses = cross_entropy(logits, labels, ignore_index=UNLABELLED, reduction="none")
            loss = (
                act_losses.mean() if labels.dim() > 1 else act_losses.sum() / (labels != UNLABELLED).sum().clamp(min=1)
            )
        if domains is not None:
            if self.domain_head is None:
                raise ValueError("this encoder has no domain head: set num_domains to 2 or more in its config")
            domain_logits = self.domain_head(scale_gradient(dropped, -reversal))
            domain_losses = cross_entropy(domain_logits, domains, reduction="none")
            loss = domain_losses.mean() + (0 if loss is None else loss)
        return EncoderOutput(loss, logits, vectors, domain_logits, act_losses, domain_losses)


def _length_groups(lengths: list[int], slack: int, most_tokens: int) -> Iterator[tuple[slice, int]]:
    """Cut rising `lengths` into runs that need at most `slack` padding. Each comes with its longest."""
    start = 0
    for end in range(1, len(lengths) + 1):
        if end == len(lengths) or lengths[end] > lengths[start] + slack or (end - start) * lengths[end] > most_tokens:
            yield slice(start, end), lengths[end - 1]
            start = end
