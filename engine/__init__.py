"""Everything behind the doors. Imports in here are relative: see docs/architecture.md."""
