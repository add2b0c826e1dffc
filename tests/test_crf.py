import itertools
import math

import pytest
import torch

from sa_hf import GraphCrf, GraphCrfConfig, InputError
from sa_hf.models.belief_propagation import Schedule, log_partition, propagate
from sa_hf.models.graphs import build_graph
from sa_hf.structures import STRUCTURES
from sa_hf.thread import links_of

TREES = ["NO-NO", "LC-NO", "NO-LC", "NO-LC1", "LC-LC", "LC-LC1", "NO-RT", "LC-RT", "NO-RTA", "LC-RTA"]
SIZES = [2, 0, 3, 1]


def random_crf(structure, scale=1.0, tolerance=1e-12, **options):
    torch.manual_seed(0)
    config = GraphCrfConfig(
        input_size=4, structure=structure, tolerance=tolerance, max_iterations=500, **{"num_labels": 3} | options
    )
    crf = GraphCrf(config).double()
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter, std=scale)
    return crf


def random_vectors(count):
    return torch.randn(count, 4, dtype=torch.double)


def enumerate_labellings(nodes, edges, graph):
    labellings = torch.tensor(list(itertools.product(range(len(nodes)), repeat=nodes.shape[1])))
    scores = nodes[labellings, torch.arange(nodes.shape[1])].sum(1)
    pairs = edges[labellings[:, graph.earlier], labellings[:, graph.later], torch.arange(edges.shape[2])]
    return labellings, scores + pairs.sum(1)


def exact_marginals(labellings, scores):
    return torch.einsum("l,lnk->nk", scores.softmax(0), torch.nn.functional.one_hot(labellings).double())


@pytest.mark.parametrize("structure", STRUCTURES)
def test_edges_follow_the_papers_definitions(structure):
    threads = [[0, 2, 3, 0, 1], [], [1], [3, 2]]
    places = [
        (thread, comment, index, size)
        for thread, sizes in enumerate(threads)
        for comment, size in enumerate(filter(None, sizes))
        for index in range(size)
    ]
    intra, across = structure.split("-")

    def linked(a, b):
        if a[1] == b[1]:
            return {"NO": False, "LC": b[2] == a[2] + 1, "FC": True}[intra]
        joins_ends = a[2] == a[3] - 1 and b[2] == 0
        rules = {"LC": joins_ends and b[1] == a[1] + 1, "LC1": joins_ends and a[1] == 0, "FC1": a[1] == 0, "FC": True}
        return rules.get("LC1" if across.startswith("RT") else across, False)

    pairs = itertools.combinations(enumerate(places), 2)
    expected = [(i, j) for (i, a), (j, b) in pairs if a[0] == b[0] and linked(a, b)]
    graph = build_graph(threads, structure)
    assert sorted(zip(graph.earlier.tolist(), graph.later.tolist(), strict=True)) == expected


@pytest.mark.parametrize("scale", [1, 50])
@pytest.mark.parametrize("structure", TREES)
def test_inference_is_exact_on_trees(structure, scale):
    crf, vectors = random_crf(structure, scale), random_vectors(6)
    potentials = crf.potentials(vectors, [SIZES])
    labellings, scores = enumerate_labellings(*potentials)
    torch.testing.assert_close(crf(vectors, [SIZES]).marginals, exact_marginals(labellings, scores))
    torch.testing.assert_close(log_partition(*potentials, crf.schedule)[0], scores.logsumexp(0))
    assert crf.decode(vectors, [SIZES]).tolist() == labellings[scores.argmax()].tolist()


@pytest.mark.parametrize("structure", sorted(set(STRUCTURES) - set(TREES)))
def test_inference_is_close_on_loops(structure):
    crf, vectors = random_crf(structure, 0.4), random_vectors(6)
    potentials = crf.potentials(vectors, [SIZES])
    labellings, scores = enumerate_labellings(*potentials)
    output = crf(vectors, [SIZES])
    assert output.converged.all()
    torch.testing.assert_close(output.marginals, exact_marginals(labellings, scores), atol=0.02, rtol=0)
    torch.testing.assert_close(log_partition(*potentials, crf.schedule)[0], scores.logsumexp(0), atol=0.05, rtol=0)
    assert crf.decode(vectors, [SIZES]).tolist() == labellings[scores.argmax()].tolist()


@pytest.mark.parametrize("labels", [[0, 2, 1, 1, 0, 2], [0, -100, 1, -100, -100, 2]])
@pytest.mark.parametrize(("structure", "tolerance"), [("LC-LC", 1e-8), ("LC-LC1", 1e-8), ("FC-FC", 0.01)])
def test_the_gradient_is_the_papers(structure, tolerance, labels):
    crf, vectors, labels = random_crf(structure, 0.4), random_vectors(6), torch.tensor(labels)
    nodes, edges, graph = crf.potentials(vectors, [SIZES])
    labellings, scores = enumerate_labellings(nodes, edges, graph)
    agrees = ((labellings == labels) | (labels == -100)).all(1)
    exact = scores.logsumexp(0) - scores[agrees].logsumexp(0)
    node_gradient, edge_gradient = torch.autograd.grad(exact, [crf.node.weight, crf.edge.weight])

    loss = crf(vectors, [SIZES], labels).loss
    loss.backward()
    torch.testing.assert_close(loss, exact / 6, atol=tolerance, rtol=0)
    torch.testing.assert_close(crf.node.weight.grad, node_gradient / 6, atol=tolerance, rtol=0)
    torch.testing.assert_close(crf.edge.weight.grad, edge_gradient / len(graph.later), atol=tolerance, rtol=0)


@pytest.mark.parametrize("structure", ["LC-LC1", "LC-FC1", "FC-FC"])
def test_a_thread_is_the_same_in_any_batch(structure):
    crf, threads = random_crf(structure, tolerance=1e-2), [[2, 1], [], [4, 5, 3], [1]]
    parts = [random_vectors(sum(sizes)) for sizes in threads]
    alone = [crf(vectors, [sizes]).marginals for vectors, sizes in zip(parts, threads, strict=True)]
    torch.testing.assert_close(crf(torch.cat(parts), threads).marginals, torch.cat(alone))


def test_evidence_crosses_a_chain_longer_than_the_iteration_limit():
    nodes = torch.zeros(2, 200)
    nodes[1, 0] = 5
    edges = 30 * torch.eye(2)[..., None].expand(2, 2, 199)
    beliefs = propagate(nodes, edges, build_graph([[200]], "LC-NO"), Schedule(max_iterations=10)).beliefs
    assert beliefs.softmax(0)[1, -1].item() == pytest.approx(1 / (1 + math.exp(-5)), abs=1e-4)


def test_a_loop_that_has_not_settled_says_so():
    potentials = random_crf("FC-FC").potentials(random_vectors(6), [SIZES])
    assert not propagate(*potentials, Schedule(max_iterations=1)).converged.item()


@pytest.mark.parametrize("structure", ["FC-FC", "LC-FC1", "LC-LC1"])
def test_a_crowd_does_not_drown_a_sentence(structure):
    graph = build_graph([[1] * 300], structure)
    nodes = torch.tensor([[3.0], [0.0]]).repeat(1, 300)
    nodes[:, 0] = torch.tensor([0.0, 3.0])
    edges = torch.eye(2)[..., None] * graph.edge_weight
    assert propagate(nodes, edges, graph, Schedule()).beliefs.softmax(0)[1, 0] > 0.8


def replies(*comments):
    keys = ("id", "author", "reply_to")
    return links_of({"comments": [dict(zip(keys, comment, strict=True)) for comment in comments]})


def test_reply_links_and_authors():
    links = replies(
        (1, "ann", None),
        (2, "bo", "1"),
        (3, None, 2),  # It has no sentences, so a reply to it goes to the opening comment.
        (4, "ann", 2),
        (5, "bo", 3),
        (6, "bo", 5),  # One edge serves as both links.
        (7, None, 8),  # A later comment is no parent.
        (8, None, "gone"),
    )
    graph = build_graph([[1], [2, 2, 0, 1, 1, 1, 1, 1]], "NO-RTA", [None, links])
    edges = sorted(zip(graph.edge_type.tolist(), graph.earlier.tolist(), graph.later.tolist(), strict=True))
    assert edges == [(1, 2, 6), (1, 2, 8), (1, 2, 9), (2, 2, 3), (2, 4, 5), (2, 6, 7), (3, 2, 5), (3, 4, 6)]
    assert graph.has_loops.tolist() == [False, True]


@pytest.mark.parametrize(("structure", "tolerance"), [("LC-RT", 1e-8), ("LC-RTA", 0.04)])
def test_inference_over_reply_links(structure, tolerance):
    crf, vectors = random_crf(structure, 0.4), random_vectors(6)
    sizes, links = [[2, 1, 2, 1]], [replies((1, "ann", None), (2, "bo", 1), (3, "ann", 2), (4, "bo", 3))]
    exact = exact_marginals(*enumerate_labellings(*crf.potentials(vectors, sizes, links)))
    torch.testing.assert_close(crf(vectors, sizes, links=links).marginals, exact, atol=tolerance, rtol=0)


def test_the_loss_for_probabilities_is_the_expected_loss():
    crf, vectors, shares = random_crf("LC-LC1"), random_vectors(6), torch.randn(6, 3).double().softmax(1)
    labellings, scores = enumerate_labellings(*crf.potentials(vectors, [SIZES]))
    expected = -shares[torch.arange(6), labellings].prod(1) @ scores.log_softmax(0)
    torch.testing.assert_close(crf(vectors, [SIZES], shares).loss, expected / 6)


def test_a_label_of_several_states_sums_them():
    crf, vectors = random_crf("LC-LC", num_labels=2, state_labels=[1, 0, 1]), random_vectors(6)
    states, scores = enumerate_labellings(*crf.potentials(vectors, [SIZES]))
    labellings, labels = torch.tensor([1, 0, 1])[states], torch.tensor([1, 1, 0, 1, 0, 0])
    torch.testing.assert_close(crf(vectors, [SIZES]).marginals, exact_marginals(labellings, scores))
    exact = scores.logsumexp(0) - scores[(labellings == labels).all(1)].logsumexp(0)
    torch.testing.assert_close(crf(vectors, [SIZES], labels).loss, exact / 6)


@pytest.mark.parametrize("sizes", [[[1], [1]], [[2]], [SIZES]])
def test_the_gradient_reaches_the_vectors(sizes):
    crf, vectors = random_crf("NO-NO"), random_vectors(sum(map(sum, sizes))).requires_grad_()
    labels = torch.arange(len(vectors)) % 3
    assert torch.autograd.gradcheck(lambda vectors: crf(vectors, sizes, labels).loss, vectors)


def test_a_dense_structure_refuses_a_huge_thread():
    with pytest.raises(InputError, match=r"20,000 sentences.*FC-FC.*1,000,000"):
        build_graph([[3], [10] * 2000], "FC-FC")
