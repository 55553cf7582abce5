"""Making remote jobs and following them to their end, on a platform's queue."""
