"""Replays a workload trace through the scheduler, on a simulated clock."""
