"""The adapter for Slurm, which it reaches through slurmrestd.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `api.py` makes the calls, after `tokens.py` has checked the token.
- `payloads.py` parses the replies, and `error_codes.py` says what their errors mean.
- `submission.py` builds the batch script and the request that submits it.
- `jobs.py` reads a job's status, `logs.py` its log, and `specs.py` the cluster's sizes and load.
"""
