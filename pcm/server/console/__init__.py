"""The web console: pages that are rendered on the server, with the rights of whoever asks.

docs/contributing.md says how a page is put together.
"""
