"""The adapter for OpenI Octopus, which it reaches through its own API or a JointCloud gateway.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `transport.py` names the calls that it needs, and `native.py` and `gateway.py` make them.
- `payloads.py` has the shapes of the replies, and `error_codes.py` says what their errors mean.
- `job_types.py` has the routes and statuses of train jobs, notebooks and deployments.
- `creation.py` builds the request for a new job, and `listing.py` finds jobs in the lists.
- `jobs.py` reads a job's status, and `footprints.py` reads the spec that it ran on.
- `specs.py` builds the spec list, and `devices.py` knows which resources are cards.
- `assets.py` lists images, datasets and algorithms.
"""
