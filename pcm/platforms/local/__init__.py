"""The `local` platform, which runs jobs as processes on the worker's own host."""
