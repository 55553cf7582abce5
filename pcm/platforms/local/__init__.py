"""The `local` platform, which runs jobs as processes on the worker's own host.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `nvidia.py` finds the host's cards, `offers.py` turns them into sizes, and `card_locks.py` gives
  each card to one job at a time.
- `start_request.py` checks a job, and builds the request that its supervisor reads.
- `supervisor.py` is the detached process that runs one job and records how it ended.
- `command.py` starts and ends the job's command for it, and `log_copier.py` writes the log.
- `files.py` says where jobs' files are staged and collected, and `output_marks.py` records when a
  job used an `output` that it named.
- `state.py` reads and writes the files in a job's folder, and `status.py` derives a status from
  them.
- `processes.py` finds and signals a job's processes, which `process_table.py` reads from the host.

A job may keep running across an upgrade of PCM, under the supervisor that started it. So the names
of the state files, their JSON keys and `PCM_REMOTE_NAME` must not change.
"""
