"""The page of one pipeline, with the graph of its steps."""
