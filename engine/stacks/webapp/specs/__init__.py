"""The documents in design/, derived from the blueprint without running any generated code."""
