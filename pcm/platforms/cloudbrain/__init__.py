"""The adapter for CloudBrain One, whose REST server descends from OpenPAI.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `api.py` logs in and makes the calls, and `logs.py` reads logs from Elasticsearch.
- `creation.py` builds the request for a new job, and `notebooks.py` gives a notebook its token.
- `files.py` gives jobs their folders and secrets in the shared folder, if there is one.
- `refusals.py` says what the error codes of a create mean.
- `jobs.py` reads a job's status, and `listing.py` finds jobs in the list.
- `inventory.py` reads the queues' load and lists the images.
"""
