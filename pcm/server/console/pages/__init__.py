"""The console's pages. Each module here is imported when the routes are built."""
