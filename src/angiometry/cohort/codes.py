"""Codes that stand for patients and paths in results, and cannot be turned back.

A plain hash could be matched against a list of identifiers. These are keyed with a secret that
stays in the user's cache, so a results folder alone gives nothing away.
"""

import hmac
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_cache_path

SECRET_BYTES = 32


@dataclass(frozen=True)
class Coder:
    secret: bytes = field(repr=False)

    def code(self, value: bytes) -> str:
        return hmac.digest(self.secret, value, "sha256").hex()[:16]

    def patient(self, digest: bytes | None) -> str | None:
        return f"P-{self.code(digest)[:10]}" if digest else None

    def places(self, path: Path) -> list[str]:
        """For the path itself, then for each folder above it."""
        return [self.code(os.fsencode(place)) for place in (path, *path.parents)]


def users_coder() -> Coder:
    """Where the cache cannot be written, the codes hold for one call only."""
    file = user_cache_path("angiometry", appauthor=False) / "secret"
    secret = secrets.token_bytes(SECRET_BYTES)
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        # Of two first calls at once, both append, and both read the earlier secret.
        if file.stat().st_size < SECRET_BYTES:
            with file.open("ab") as stream:
                stream.write(secret)
        secret = file.read_bytes()[:SECRET_BYTES]
    return Coder(secret)
