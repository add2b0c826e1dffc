"""The names of the graph structures, apart from the models so that `--help` needs no torch."""

INTRA = ("NO", "LC", "FC")
ACROSS = ("NO", "LC", "FC", "LC1", "FC1", "RT", "RTA")
STRUCTURES = tuple(f"{intra}-{across}" for intra in INTRA for across in ACROSS)
