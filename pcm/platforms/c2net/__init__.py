"""The adapter for C2Net, which schedules jobs across AI centres.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `api.py` logs in and makes the calls, and `logs.py` pages through a log.
- `creation.py` builds the request for a new job, and `mounts.py` lays out its files.
- `staged_files.py` adds the files that PCM staged, and `transfers.py` brings outputs back.
- `images.py` checks and lists images.
- `jobs.py` reads a job's status, and `listing.py` finds jobs in the list.
- `specs.py` builds the spec list, and `centres.py` reads each centre's load.
"""
