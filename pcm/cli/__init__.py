"""The `pcm` command: parsing and printing only."""
