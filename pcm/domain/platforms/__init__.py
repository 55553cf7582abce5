"""What PCM knows of a platform, and of the jobs there."""
