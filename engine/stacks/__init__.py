"""Per kind of project: its blueprint, frame, commands and check list."""
