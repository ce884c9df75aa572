"""Ferry fares, in cents."""

ADULT = 400


def fare(age: int) -> int:
    """Children under 6 go free, and those under 16 pay half."""
    if age < 16:
        return ADULT // 2
    if age < 6:
        return 0
    return ADULT
