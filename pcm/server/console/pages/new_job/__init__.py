"""The page on which a job, a sweep or a pipeline is written, planned and submitted."""
