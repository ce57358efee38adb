"""Reads a web app's blueprint file."""

from ..reading import read_design
from .blueprint import Blueprint


def read_blueprint(data: bytes, name: str) -> Blueprint:
    """`name` is what errors call the file."""
    return read_design(Blueprint, data, name)
