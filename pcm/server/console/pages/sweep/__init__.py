"""The page of one sweep, with its plot of a metric against a parameter."""
