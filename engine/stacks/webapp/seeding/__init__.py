"""Makes the rows that an app starts with of the user's own tables, with no model."""
