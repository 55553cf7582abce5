"""The parts of migration 0006."""
