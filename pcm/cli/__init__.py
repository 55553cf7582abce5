"""The `pcm` command. It parses arguments and prints results, and contains no rules of its own."""
