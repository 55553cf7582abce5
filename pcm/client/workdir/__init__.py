"""Turns a folder on the sender's machine into a snapshot."""
