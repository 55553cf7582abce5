"""The records that show operators how an installation is doing."""
