"""Services that accept, control and read jobs on a caller's behalf."""
