"""Services that set up the database, prune it, and recover after a restore."""
