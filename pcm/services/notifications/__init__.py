"""The event feed, and the webhooks that read it."""
