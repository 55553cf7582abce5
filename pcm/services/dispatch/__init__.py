"""The table of duties, the tick that wakes them, and the runtime that runs them."""
