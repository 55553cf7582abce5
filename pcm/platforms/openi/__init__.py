"""The adapter for OpenI, which it reaches through OpenI's own API or a JointCloud gateway.

- `adapter.py` implements the adapter contract, and `settings.py` defines the settings.
- `transport.py` lists the calls that it needs, and `native.py` and `gateway.py` make them.
- `payloads.py` has the shapes of the replies, and `error_codes.py` says what their errors mean.
- `creation.py` builds the request for a new job, and `specs.py` builds the spec list.
- `tasks.py` reads a job's status, and `listing.py` finds jobs in OpenI's lists.
"""
