"""The rules that decide which job goes next and to which platform, and that explain why.

Start with `decisions.py`. It uses `fit.py` for whether a platform could ever run a job, and
`platform_capacity.py` and the quotas for whether it can now. `fairness.py` orders the jobs.
"""
