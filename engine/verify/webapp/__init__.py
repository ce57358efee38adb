"""The checks of a web app."""
