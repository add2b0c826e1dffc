"""Sum- and max-product belief propagation on a batch of pairwise graphs.

Potentials are logarithms. The K states lie along the first axis, so that each step is a few
long vector operations: `nodes` is [K, N], and `edges` is [K earlier, K later, E].
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from sa_hf.models.graphs import Graph

_ITERATIONS_A_TEST = 2
_SAFE_EXPONENT = 30  # Within this, potentials can be multiplied as they are, which is much quicker than in logarithms.


class Schedule(NamedTuple):
    """Threads with loops keep `damping` of each old message and stop at `max_iterations`.

    Any thread stops once no log belief moves by more than `tolerance`, relative to its size.
    """

    damping: float = 0.3
    max_iterations: int = 50
    tolerance: float = 1e-4


class Messages(NamedTuple):
    beliefs: Tensor  # [K, N], unnormalised log marginals or max-marginals
    to_later: Tensor  # [K, E]
    to_earlier: Tensor  # [K, E]
    converged: Tensor  # [T]


@torch.no_grad()
def propagate(nodes: Tensor, edges: Tensor, graph: Graph, schedule: Schedule, maximise: bool = False) -> Messages:
    """Pass messages until each thread settles. Each stops on its own test, whatever shares its batch."""
    count = len(graph.later)
    # Each edge twice: first towards its later sentence, then back.
    sender, receiver = torch.cat([graph.earlier, graph.later]), torch.cat([graph.later, graph.earlier])
    send = _sender(torch.cat([edges, edges.transpose(0, 1)], 2), maximise)
    senders = sender.expand(len(nodes), -1)
    receivers = receiver.expand(len(nodes), -1)

    # Without loops, undamped messages are exact once they have crossed the thread, however long that takes.
    last_iteration = torch.where(graph.has_loops, schedule.max_iterations, graph.thread_size - 1)
    step = 1 - schedule.damping * graph.has_loops.to(nodes.dtype)
    edge_thread = graph.thread[sender]

    beliefs, messages = nodes.detach(), nodes.new_zeros(len(nodes), 2 * count)
    converged = ~graph.has_loops
    for iteration in range(1, max(last_iteration.tolist(), default=0) + 1):
        proposed = send(beliefs.gather(1, senders).sub_(messages.roll(count, 1)))  # [K, 2E]
        messages.lerp_(proposed, step.index_select(0, edge_thread))
        previous, beliefs = beliefs, nodes.scatter_add(1, receivers, messages)
        if iteration % _ITERATIONS_A_TEST == 0 or iteration == schedule.max_iterations:
            movement = ((beliefs - previous).abs_() / beliefs.abs().add_(1)).amax(0)  # [N]
            is_still = graph.sum_by_thread((movement > schedule.tolerance).long()) == 0
            converged = converged | (is_still & (step > 0))
            step = step * (~is_still & (iteration < last_iteration))
            if not step.any():
                break
    return Messages(beliefs, messages[:, :count], messages[:, count:], converged)


def _sender(edges: Tensor, maximise: bool) -> Callable[[Tensor], Tensor]:
    """The function from what each sender believes without its receiver, [K, E], to the messages, [K, E]."""
    if maximise or (edges.numel() and max(map(abs, map(float, edges.aminmax()))) > _SAFE_EXPONENT):
        reduce = torch.amax if maximise else torch.logsumexp
        return lambda beliefs: reduce(edges + beliefs.log_softmax(0)[:, None], 0)
    factors = edges.exp_().unbind()

    def multiply(beliefs: Tensor) -> Tensor:
        shares = beliefs.softmax(0).unbind()
        total = factors[0] * shares[0]
        for factor, share in zip(factors[1:], shares[1:], strict=True):
            total.addcmul_(factor, share)
        return total.log_()

    return multiply


def log_partition(nodes: Tensor, edges: Tensor, graph: Graph, schedule: Schedule) -> Tensor:
    """Each thread's log Z, [T]: exact on trees, Bethe's estimate on loops. Its gradient is the marginals."""
    beliefs, to_later, to_earlier, _ = propagate(nodes, edges, graph, schedule)
    earlier, later = graph.earlier, graph.later

    pairs = edges.detach() + (beliefs[:, earlier] - to_earlier)[:, None] + (beliefs[:, later] - to_later)[None]
    node_marginals = beliefs.softmax(0)  # [K, N]
    edge_marginals = pairs.flatten(0, 1).softmax(0)  # [K * K, E]

    node_entropy = torch.special.entr(node_marginals).sum(0)
    shared_information = node_entropy[earlier] + node_entropy[later] - torch.special.entr(edge_marginals).sum(0)
    node_terms = (node_marginals * nodes).sum(0) + node_entropy
    edge_terms = (edge_marginals * edges.flatten(0, 1)).sum(0) - shared_information
    return graph.sum_by_thread(node_terms.index_add(0, later, edge_terms))
