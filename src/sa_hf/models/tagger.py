"""The encoder and the CRF in one checkpoint."""

from torch import Tensor

from sa_hf.models.base import CheckedModel
from sa_hf.models.configs import SpeechActTaggerConfig
from sa_hf.models.crf import CrfOutput, GraphCrf
from sa_hf.models.encoder import SpeechActEncoder
from sa_hf.models.graphs import Links, Sizes


class SpeechActTagger(CheckedModel):
    config_class = SpeechActTaggerConfig

    def __init__(self, config: SpeechActTaggerConfig) -> None:
        super().__init__(config)
        self.encoder = SpeechActEncoder(config.encoder)
        self.crf = GraphCrf(config.crf)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        comment_sizes: Sizes | None = None,
        labels: Tensor | None = None,
        links: Links | None = None,
    ) -> CrfOutput:
        """Tag N sentences, [N, L]. Without `comment_sizes` (see `GraphCrf`) they form one comment."""
        vectors = self.encoder.encode(input_ids, attention_mask)
        return self.crf(vectors, [[len(vectors)]] if comment_sizes is None else comment_sizes, labels, links=links)
