"""Setting the database up, pruning it, and recovering from a restore."""
