"""A pairwise CRF over the sentence vectors of whole threads."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from transformers import initialization
from transformers.utils import ModelOutput

from sa_hf.models.base import UNLABELLED, CheckedModel
from sa_hf.models.belief_propagation import Schedule, log_partition, propagate
from sa_hf.models.configs import GraphCrfConfig
from sa_hf.models.gradients import scale_gradient
from sa_hf.models.graphs import POSITIONS, Graph, Links, Sizes, build_graph, count_edge_types

_IMPOSSIBLE = -1e5  # Finite, since 0 * -inf is not a number.


@dataclass
class CrfOutput(ModelOutput):
    loss: Tensor | None = None
    marginals: Tensor | None = None  # [N, K]
    converged: Tensor | None = None  # [T]
    thread_losses: Tensor | None = None  # [T]


class GraphCrf(CheckedModel):
    """Methods take `vectors`, [N, H], for the sentences of T threads laid end to end,
    and `comment_sizes`: for each thread, the number of sentences in each comment.
    `links` has the same shape, and holds each comment's `Link`.
    """

    config_class = GraphCrfConfig
    main_input_name = "vectors"

    def __init__(self, config: GraphCrfConfig) -> None:
        super().__init__(config)
        states = config.num_states
        self.node = nn.Linear(config.input_size, states)
        self.position = nn.Embedding(POSITIONS, states)
        # The edge features are the two vectors side by side, so each end's half of the
        # potential is computed once a sentence and not once an edge.
        self.edge = nn.Linear(config.input_size, 2 * count_edge_types(config.structure) * states**2)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        for parameter in module.parameters(recurse=False):
            initialization.zeros_(parameter)

    @property
    def schedule(self) -> Schedule:
        return Schedule(self.config.damping, self.config.max_iterations, self.config.tolerance)

    def potentials(
        self, vectors: Tensor, comment_sizes: Sizes, links: Links | None = None
    ) -> tuple[Tensor, Tensor, Graph]:
        """Log potentials of the nodes, [S, N], and the edges, [S, S, E], with their graph."""
        graph = build_graph(comment_sizes, self.config.structure, links).to(vectors.device)
        if len(vectors) != len(graph.thread):
            raise ValueError(f"got {len(vectors)} vectors, but comment_sizes adds up to {len(graph.thread)}")
        nodes = self.node(vectors) + self.position(graph.position)
        states = nodes.shape[1]
        halves = self.edge(vectors).unflatten(1, (2, -1, states**2))
        edges = halves[graph.earlier, 0, graph.edge_type] + halves[graph.later, 1, graph.edge_type]  # [E, S * S]
        edges = (edges * graph.edge_weight[:, None]).T.contiguous().unflatten(0, (states, states))
        # Half precision is too coarse for the convergence test.
        precision = torch.promote_types(nodes.dtype, torch.float32)
        return nodes.T.contiguous().to(precision), edges.to(precision), graph

    def forward(
        self,
        vectors: Tensor,
        comment_sizes: Sizes,
        labels: Tensor | None = None,
        label_offsets: Tensor | None = None,
        links: Links | None = None,
    ) -> CrfOutput:
        """The marginals or, given `labels` ([N], -100 where unknown; or probabilities, [N, K]), the loss.

        The loss is each thread's negative log-likelihood a sentence, averaged. Its gradient is the
        paper's: expected minus observed features, over |V| for nodes and over |E| for edges.
        `label_offsets`, [K], is added to every node's potentials.
        """
        nodes, edges, graph = self.potentials(vectors, comment_sizes, links)
        if label_offsets is not None:
            nodes = nodes + label_offsets[self.label_of_state, None]
        if labels is None:
            messages = propagate(nodes, edges, graph, self.schedule)
            marginals = (self.label_logits(messages.beliefs.T) / self.config.temperature).softmax(1)
            return CrfOutput(marginals=marginals, converged=messages.converged)

        edge_thread = graph.thread[graph.later]
        node_count = graph.thread_size.clamp(min=1).to(nodes.dtype)
        edges = scale_gradient(edges, node_count[edge_thread] / torch.bincount(edge_thread)[edge_thread])
        if labels.is_floating_point():
            observed = _expected_score(nodes, edges, graph, labels.T)
        else:
            # Pinning only the labelled sentences sums over the labels of the rest.
            is_ruled_out = (labels != UNLABELLED) & (labels != self.label_of_state[:, None])
            observed = log_partition(nodes.masked_fill(is_ruled_out, _IMPOSSIBLE), edges, graph, self.schedule)
        losses = (log_partition(nodes, edges, graph, self.schedule) - observed) / node_count
        return CrfOutput(loss=losses.mean(), thread_losses=losses)

    def decode(self, vectors: Tensor, comment_sizes: Sizes, links: Links | None = None) -> Tensor:
        """The most probable joint labelling, [N], by max-product."""
        messages = propagate(*self.potentials(vectors, comment_sizes, links), self.schedule, maximise=True)
        return self.label_of_state[messages.beliefs.argmax(0)]


def _expected_score(nodes: Tensor, edges: Tensor, graph: Graph, shares: Tensor) -> Tensor:
    """Each thread's mean score, [T], when every sentence draws its label from its own `shares`, [K, N]."""
    edge_terms = (edges * shares[:, None, graph.earlier] * shares[None, :, graph.later]).sum((0, 1))
    return graph.sum_by_thread((nodes * shares).sum(0).index_add(0, graph.later, edge_terms))
