"""Renders app/backend/ and app/database/."""
