"""Users, their tokens, and the ways in which a caller proves who they are."""
