"""What PCM knows about a platform, and about the jobs there."""
