"""Python projects: their frame, and what can be told of their code without running it."""
