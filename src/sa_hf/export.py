"""A checkpoint's sentence encoder and act head as one ONNX file."""

import io
import json
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from sa_hf.atomic import staged
from sa_hf.models import SpeechActEncoder, SpeechActTagger
from sa_hf.text.tokenizer import MAX_TOKENS, bare_copy


class _Served(nn.Module):
    def __init__(self, encoder: SpeechActEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        vectors = self.encoder.pooled_states(input_ids, attention_mask.sum(1).clamp(min=1))
        return self.encoder.label_logits(self.encoder.act_head(vectors)), vectors


def export_onnx(tagger: SpeechActTagger, tokenizer: Any, output: Path) -> None:
    """The file's metadata holds `labels` and `tokenizer`, both as JSON, so it needs no other file."""
    ids, mask = torch.ones(2, 3, dtype=torch.long), torch.tensor([[1, 1, 1], [1, 1, 0]])
    inputs = {name: {0: "sentences", 1: "tokens"} for name in ("input_ids", "attention_mask")}
    outputs = {name: {0: "sentences"} for name in ("logits", "vectors")}
    graph: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # The tracer's cautions are what the parity test answers.
        # The newer exporter fixes a recurrent layer's length.
        torch.onnx.export(
            _Served(tagger.encoder).eval(),
            (ids, mask),
            graph,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=inputs | outputs,
            dynamo=False,
        )

    pieces = bare_copy(tokenizer.backend_tokenizer)
    pieces.enable_padding()
    pieces.enable_truncation(MAX_TOKENS)
    model = onnx.load_from_string(graph.getvalue())
    labels = [tagger.config.id2label[index] for index in range(tagger.config.num_labels)]
    onnx.helper.set_model_props(model, {"labels": json.dumps(labels), "tokenizer": pieces.to_str()})
    with staged(output) as draft:
        draft.write_bytes(model.SerializeToString())
