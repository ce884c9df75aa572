"""A file that holds a credential is stored only with that masked, and is put back with the one that it still holds."""

from sklo.config.credentials import MASK


def unmasked(wanted: bytes, masked_now: bytes, now: bytes) -> bytes | None:
    """`wanted` with each mask filled in from `now`. None if the two don't have as many."""
    pieces, (first, *others) = wanted.split(MASK.encode()), masked_now.split(MASK.encode())
    if len(pieces) != len(others) + 1:
        return None
    whole, start = [pieces[0]], len(first)
    for number, following in enumerate(others, 1):
        end = len(now) - len(following) if number == len(others) else now.find(following, start + 1)
        whole += (now[start:end], pieces[number])
        start = end + len(following)
    return b"".join(whole)
