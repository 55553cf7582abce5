"""Which job goes next, where it goes, and why."""
