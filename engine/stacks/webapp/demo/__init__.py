"""Believable rows for a new app, decided once, when it is rendered."""
