"""Word vectors: training them on conversations, and reading other people's."""
