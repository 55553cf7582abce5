"""Exports and applies declarations, through the services that own each kind of record."""
