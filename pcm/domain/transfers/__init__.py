"""The files that go to a job and come back from it: their names, limits and records."""
