"""Giving jobs their platforms, and explaining the choice."""
