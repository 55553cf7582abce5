"""The adapter for Huawei ModelArts, which CloudBrain Two runs.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `job_api.py` defines what the adapter needs from each of three APIs, which `training_v2.py`,
  `training_v1.py` and `notebooks.py` implement.
- `api.py` makes the calls, under a token or under a signature from `signing.py`.
- `payloads.py`, `statuses.py`, `error_codes.py` and `refusals.py` say what the replies mean.
- `creation.py` builds the requests for new jobs, with `commands.py` and `obs_paths.py`.
- `staged_files.py` gives a job the files that PCM staged, on v1 through `v1_launcher.py`.
- `specs.py` and `notebook_specs.py` build the spec list, and `log_pages.py` pages through logs.
"""
