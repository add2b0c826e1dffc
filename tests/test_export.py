import json

import numpy as np
import onnxruntime
import pytest
import torch
from conftest import ROOT
from tokenizers import Tokenizer

from sa_hf.loading import load_checkpoint

SENTENCES = ["Which bank is best?", "Thanks!", "Try the one downtown, which is open on Fridays " * 4, ""]


@pytest.mark.parametrize("model", ["fast", "accurate", str(ROOT / "tests/stored/format-2")])
def test_onnxruntime_agrees_with_torch(cli, tmp_path, model):
    assert cli("export", "--model", model, "-o", tmp_path / "m.onnx").status == 0
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    metadata, (tagger, tokenizer) = session.get_modelmeta().custom_metadata_map, load_checkpoint(model)
    assert json.loads(metadata["labels"]) == list(tagger.config.id2label.values())
    for sentences in (SENTENCES, SENTENCES[:1]):
        encodings = Tokenizer.from_str(metadata["tokenizer"]).encode_batch(sentences)
        inputs = {
            "input_ids": [each.ids for each in encodings],
            "attention_mask": [each.attention_mask for each in encodings],
        }
        with torch.no_grad():
            expected = tagger.encoder(**tokenizer(sentences, padding=True, return_tensors="pt"))
        logits, vectors = session.run(None, inputs)
        np.testing.assert_allclose(logits, expected.logits, atol=2e-4)
        np.testing.assert_allclose(vectors, expected.vectors, atol=2e-4)
