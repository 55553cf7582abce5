"""Use cases that join the rules, the store and the platforms."""
