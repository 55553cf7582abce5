"""PCM's records and rules. Nothing here does I/O or reads the clock; callers pass in the time."""
