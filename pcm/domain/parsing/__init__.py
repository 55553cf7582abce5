"""Parses the files and values that people write, with errors that say where the mistake is."""
