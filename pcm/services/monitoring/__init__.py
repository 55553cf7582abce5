"""Services for metrics, health checks and diagnosis."""
