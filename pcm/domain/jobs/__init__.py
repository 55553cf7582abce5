"""A job: its document, its attempts, and how they change."""
