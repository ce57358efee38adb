"""Renders app/frontend/."""
