"""What every activity stands on: the worker's shared state, heartbeats, pacing, logs and spans."""
