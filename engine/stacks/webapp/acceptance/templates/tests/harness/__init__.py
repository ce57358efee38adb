"""Talks to the app through HTTP and a browser alone. Tests get it from the fixtures, and here."""

from playwright.sync_api import expect

from .browser import colours
from .failures import refused

__all__ = ["colours", "expect", "refused"]
