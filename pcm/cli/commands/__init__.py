"""The commands of `pcm`, with one module for each group."""
