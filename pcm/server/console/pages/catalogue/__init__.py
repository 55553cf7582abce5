"""The catalogue's pages: specs and their review, scenes, syncs and history."""
