"""Users' secrets: the rules for their names and values, and how they are hidden in text."""
