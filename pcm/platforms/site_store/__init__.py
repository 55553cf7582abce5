"""Moves jobs' files through a site's own object store, for C2Net and ModelArts.

- `settings.py` defines the settings that name the store.
- `layout.py` says where a run's files are in it.
- `store.py` stages, collects and discards them, and `bucket.py` makes the requests.
- `container.py` builds the shell commands that lay the files out inside a job.
"""
