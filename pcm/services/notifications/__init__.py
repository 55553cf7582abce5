"""The event feed, and the webhooks that are sent from it."""
