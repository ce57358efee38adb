"""Projects, revisions, runs and their journals, in one SQL database."""
