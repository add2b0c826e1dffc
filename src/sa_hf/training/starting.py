"""The tagger that training starts from: new, on a pretrained transformer, or a checkpoint."""

from typing import Any

from sa_hf.errors import InputError
from sa_hf.loading import load_checkpoint, load_transformer
from sa_hf.models import SpeechActEncoderConfig, SpeechActTagger, SpeechActTaggerConfig
from sa_hf.models.backbones import describe_backbone
from sa_hf.thread import Thread
from sa_hf.training.examples import sentences_in
from sa_hf.training.retagging import retag
from sa_hf.training.settings import Settings
from sa_hf.training.vocabulary import build_vocabulary, wrap_tokenizer


def start_tagger(
    train: list[Thread], labels: list[str], num_domains: int, settings: Settings
) -> tuple[SpeechActTagger, Any]:
    """The tagger and its tokenizer."""

    def new_tagger(**architecture: Any) -> SpeechActTagger:
        encoder = SpeechActEncoderConfig(
            id2label=dict(enumerate(labels)),
            vocab_size=len(tokenizer),
            dropout=settings.dropout,
            num_domains=num_domains,
            **architecture,
        )
        return SpeechActTagger(SpeechActTaggerConfig(encoder=encoder, crf={"structure": settings.structure}))

    if settings.start:
        original, tokenizer = load_checkpoint(settings.start)
        tagger = retag(original, tokenizer, train, labels, dropout=settings.dropout, num_domains=num_domains)
    elif settings.encoder:
        backbone, pieces = load_transformer(settings.encoder)
        if backbone.config.is_encoder_decoder or not pieces.is_fast:
            raise InputError(f"{settings.encoder} can't be a sentence encoder: it has a decoder, or no tokenizer.json")
        tokenizer = wrap_tokenizer(pieces.backend_tokenizer, pieces.pad_token or pieces.eos_token, pieces.unk_token)
        tagger = new_tagger(backbone=describe_backbone(backbone.config), pooling="mean")
        assert tagger.encoder.backbone is not None
        weights = backbone.state_dict()
        tagger.encoder.backbone.load_state_dict({name: weights[name] for name in tagger.encoder.backbone.state_dict()})
    else:
        tokenizer, vectors = build_vocabulary(sentences_in(train), settings)
        tagger = new_tagger(
            embedding_size=settings.embedding_size if vectors is None else vectors.shape[1],
            hidden_size=settings.hidden_size,
            cell=settings.cell,
            bidirectional=settings.bidirectional,
            pooling=settings.pooling,
        )
        if vectors is not None:
            tagger.encoder.embedding.load_state_dict({"weight": vectors})
    tagger.encoder.get_input_embeddings().requires_grad_(settings.tune_vectors or not settings.has_pretrained_vectors)
    return tagger, tokenizer
