"""A job: its document, its attempts, and the rules by which they change."""
