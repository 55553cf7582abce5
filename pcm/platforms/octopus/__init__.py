"""OpenI Octopus, through its native API."""
