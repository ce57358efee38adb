"""Takes a running version's data out of the sandbox, and onto the shelf."""

import secrets
from collections.abc import Sequence

from ..core.errors import RunError
from ..verify.findings import ending
from .bench import OURS, Bench
from .shelf import MAX_MEGABYTES, SIGN_INS, Shelf


class Saver:
    """What is there when it is made counts as untouched, and is not saved until it changes."""

    def __init__(self, bench: Bench, job: Sequence[str], shelf: Shelf, schema: str) -> None:
        self._bench, self._job, self._shelf, self._schema = bench, job, shelf, schema
        taken = self._take("")
        self._fingerprint, self._sign_ins = taken["fingerprint"], taken.get(SIGN_INS)

    def __call__(self) -> None:
        taken = self._take(self._fingerprint.decode(errors="replace"))
        if (sign_ins := taken.get(SIGN_INS)) and sign_ins != self._sign_ins:
            self._shelf.save(SIGN_INS, sign_ins)
            self._sign_ins = sign_ins
        if taken["fingerprint"] == self._fingerprint:
            return
        if "data" not in taken:
            raise RunError(f"It is larger than {MAX_MEGABYTES} MB. Remove some of it.")
        self._shelf.save(self._schema, taken["data"])
        self._fingerprint = taken["fingerprint"]

    def _take(self, known: str) -> dict[str, bytes]:
        folder = f"{OURS}/{secrets.token_hex(4)}"
        result = self._bench.inside(*self._job, folder, known, str(MAX_MEGABYTES))
        taken = self._bench.take(folder)
        if "fingerprint" not in taken:
            raise RunError(f"The preview's data could not be read: {ending(result.output, 200)}")
        return taken
