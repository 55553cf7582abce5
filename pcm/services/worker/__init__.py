"""What duties are built from: a handle on each platform, leases, and the claim loop."""
