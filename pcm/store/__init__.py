"""Tables, migrations and queries: the only SQL in PCM."""
