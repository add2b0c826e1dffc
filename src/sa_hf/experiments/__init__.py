"""The paper's experiments."""

NAMES = ("in-domain", "concat", "encoders", "adaptation", "label-curve", "graphs")
