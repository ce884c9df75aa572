"""A run's checkpoints, its notices, and its hand-over to a newer version."""
