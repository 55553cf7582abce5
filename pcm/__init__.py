"""PCM runs AI jobs across compute platforms."""
