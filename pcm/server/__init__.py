"""The HTTP server: one more thin producer, which runs the client's operations as its callers."""
