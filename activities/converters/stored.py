"""What was read from a document is kept in SKLO_HOME and never made again, so a citation always means the same line.

It is encrypted with a key made of the document itself. So it gives away no secret that the document holds, and
nobody can read it once the document is gone.
"""

import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b, sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from sklo.atomic import write_atomically
from sklo.home import converted

_NONCE_BYTES = 12


def kept(source: bytes, make: Callable[[], bytes]) -> bytes:
    """What `make` gave when this source was first seen."""
    path, cipher = converted(sha256(source).hexdigest()), AESGCM(blake2b(source, digest_size=32).digest())
    with suppress(OSError, InvalidTag, ValueError):
        sealed = path.read_bytes()
        return zlib.decompress(cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None))
    made, nonce = make(), os.urandom(_NONCE_BYTES)
    with suppress(OSError):  # `sklo check` may run where it can't write.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(path, nonce + cipher.encrypt(nonce, zlib.compress(made, 1), None), synced=False)
    return made
