"""The adapter for Slurm, which it reaches through slurmrestd.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `api.py` makes the calls, after `tokens.py` has checked the token.
- `payloads.py` parses the replies, and `error_codes.py` says what their errors mean.
- `submission.py` builds the request that submits a job, and `batch_script.py` its script, from the
  parts in `scripts`. `launchers.py` decides who starts the tasks on several nodes.
- `jobs.py` reads a job's status, with `waiting_reasons.py`, and `logs.py` reads its log.
- `files.py` finds `work_dir` on the worker, where `shared_folder` stages and collects files.
- `specs.py` gives the cluster's sizes and load, from its nodes and partitions (`resources.py`) and
  the limits of its accounts (`limits.py`).
"""
