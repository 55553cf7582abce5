"""The list of jobs, which is the front page, and stopping many jobs from it."""
