"""What the three models share: strict loading, private pushing, and labels made of states."""

from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor
from transformers import PreTrainedModel

from sa_hf.errors import InputError

UNLABELLED = -100


class CheckedModel(PreTrainedModel):
    @classmethod
    def from_pretrained(cls, name: Any, *args: Any, output_loading_info: bool = False, **kwargs: Any) -> Any:
        """Load safetensors only, and fail where transformers would leave weights random."""
        kwargs |= {"use_safetensors": True, "output_loading_info": True}
        try:
            model, info = super().from_pretrained(name, *args, **kwargs)
        except SafetensorError as error:
            raise InputError(f"{name}: the weights file is truncated or damaged ({error})") from error
        if missing := sorted(info["missing_keys"]):
            raise InputError(f"{name} is not a whole {cls.__name__} checkpoint: it lacks {', '.join(missing[:3])}")
        return (model, info) if output_loading_info else model

    @property
    def dtype(self) -> torch.dtype:
        """That of the heads, which come last. Saving records it, and a pipeline may have narrowed the transformer."""
        return [*self.parameters()][-1].dtype

    @property
    def label_of_state(self) -> Tensor:
        return torch.tensor(self.config.state_labels or range(self.config.num_labels), device=self.device)

    def label_logits(self, state_logits: Tensor) -> Tensor:
        """[N, S] -> [N, K]: a label's probability is the sum of its states'."""
        if self.config.state_labels is None:
            return state_logits
        belongs = self.label_of_state[:, None] == torch.arange(self.config.num_labels, device=self.device)
        return state_logits[..., None].where(belongs, -torch.inf).logsumexp(1)

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **kwargs: Any) -> Any:
        """Upload the weights and config. A new repository is private unless `private=False`."""
        return super().push_to_hub(repo_id, private=private is not False, **kwargs)
