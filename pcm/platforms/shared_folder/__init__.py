"""Stages and collects jobs' files on a platform whose file system the worker has mounted.

Jobs can write in that file system, and the worker may have more rights than they do. So everything
below the configured folder is reached through `descriptors.py`, which follows no link.

- `folder.py` has `SharedFolder`, which is what an adapter calls.
- `names.py` names the folders of a job, and the variables that point to them.
- `staging.py` writes a run's files, and `access.py` lets the job's account use them.
- `collecting.py` reads the folders that PCM gave a job.
- `named_outputs.py` reads a folder that a job named as its `output`, and `marks.py` tells it which
  jobs used that folder and when.
- `glances.py` keeps a mount that hangs from holding up a poll.
"""
