"""The duties that call a platform about its jobs: they create, follow and stop remote jobs."""
