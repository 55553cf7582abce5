"""What every duty of a worker stands on: turns, leases and the link to a platform."""
