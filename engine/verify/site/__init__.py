"""The checks of a static site, whoever wrote it."""
