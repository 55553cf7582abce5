"""Services for specs, access to specs, and imported jobs."""
