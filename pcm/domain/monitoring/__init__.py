"""What operators are shown of an installation."""
