"""What both baselines are held to. Without bounds, a weak model's loop can go on for hours."""

TURNS = 2
ROUNDS_PER_TURN = 2
REQUESTS = TURNS * (ROUNDS_PER_TURN + 1)
"""Sklo's worker gets one more request in each turn, to wrap up."""
PREDICTION_LIMIT = 200
TEMPERATURE = 0
CONTEXT = 8192
SECONDS = 7200
"""For every run of the sweep. It is far more than a run takes, so that a slow machine changes no outcome."""
