"""The checks of a Python project, whoever wrote it."""
