"""The adapter for Kubernetes, which runs each attempt as a batch Job.

`adapter.py` implements the adapter contract. The other files fall into seven groups.

- Settings: `settings.py` defines them, and `pod_settings.py` those that shape a pod. `pod_patch.py`
  reads and merges that setting, and `names.py` checks Kubernetes' names.
- Calls: `api.py` calls the API server through `connection.py`. `kubeconfig.py` reads a file that
  `kubeconfig_format.py` describes, and `scopes.py` says where a job is. `objects.py` and `nodes.py`
  have the parts of the replies that PCM reads.
- New jobs: `manifests.py` builds the Job, and the patch that ends one. `pods.py` builds its pods,
  with the volumes of `mounts.py` and the shell scripts of `scripts.py`. `job_secrets.py` adds the
  Secret.
- Files: `transfers.py` moves them to and from the folders of `work_folders.py`. `helpers.py` starts
  a pod for that, from `helper_manifests.py`, and runs `helper_scripts.py` there with `commands.py`.
- Status: `status.py` derives it from a Job and its pods. `outcomes.py` decides how the work ended,
  `refusals.py` whether waiting can help, and `explanations.py` reads the events that say why.
- Logs: `logs.py` pages through one pod's log, and `job_logs.py` joins and saves those of a job.
- Sizes: `specs.py` builds the spec list from the offers of `offers.py`. `devices.py` knows which
  resources are cards, and `shares.py` which are shares of a card.
"""
