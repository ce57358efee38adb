"""Hands a revision over: as a ZIP, and as a folder."""
