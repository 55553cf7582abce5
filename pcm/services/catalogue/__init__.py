"""Keeping specs, access to them, and imported history."""
