"""Server-sent events for logs and events, and the wait for a job.

No follower polls. Each server has three hubs, which poll for all of their followers at once: one
reads the feed, one reads logs, and one checks that the followers' tokens are still good.
"""
