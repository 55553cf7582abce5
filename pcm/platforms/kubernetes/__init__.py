"""The adapter for Kubernetes, which runs each attempt as a batch Job.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `api.py` calls the API server, and `objects.py` has the parts of its objects that PCM reads.
- `manifests.py` builds a new Job, and the patch that stops one.
- `status.py` derives a status from a Job and its pods, and `logs.py` pages through a pod's log.
- `specs.py` builds the spec list, and `devices.py` knows which resources are cards.
"""
