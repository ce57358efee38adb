"""The dashboard's pages. They show and collect; the engine decides."""
