"""CloudBrain One, whose REST server descends from OpenPAI."""
