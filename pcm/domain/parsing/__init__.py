"""Reading what people write, and saying where it is wrong."""
