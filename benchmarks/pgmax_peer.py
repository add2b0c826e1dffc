"""Time PGMax on the potentials in a .npz file. It needs an environment of its own, with jax 0.4.30.

python pgmax_peer.py POTENTIALS.npz MARGINALS.npy
"""

import sys
import timeit

import jax
import numpy as np
from pgmax import fgraph, fgroup, infer, vgroup

given = np.load(sys.argv[1])
nodes = given["nodes"].T
variables = vgroup.NDVarArray(num_states=nodes.shape[1], shape=(len(nodes),))
graph = fgraph.FactorGraph(variables)
pairs = [[variables[a], variables[b]] for a, b in zip(given["earlier"].tolist(), given["later"].tolist(), strict=True)]
graph.add_factors(fgroup.PairwiseFactorGroup(pairs, log_potential_matrix=given["edges"].transpose(2, 0, 1)))
bp = infer.build_inferer(graph.bp_state, backend="bp")
start, iterations, damping = (
    bp.init(evidence_updates={variables: nodes}),
    int(given["iterations"]),
    float(given["damping"]),
)


@jax.jit
def marginals(arrays):
    return infer.get_marginals(bp.get_beliefs(bp.run(arrays, num_iters=iterations, damping=damping, temperature=1.0)))[
        variables
    ]


np.save(sys.argv[2], marginals(start))
print(min(timeit.repeat(lambda: marginals(start).block_until_ready(), number=1, repeat=2)))
