"""A site's own documents, such as its specifications and layouts, kept beside its models."""

import re
from hashlib import sha256

from service.core.errors import InputError, ModelError
from service.models import durable
from service.models.store import Store

# Safe as the name of a file on every system, and as a part of a URL.
NAME = re.compile(r"[^\W_][\w .-]{0,79}")
NAME_ADVICE = "a name may have up to 80 letters, digits, spaces, points, - and _"
_HASH = re.compile(r"[0-9a-f]{12,64}")


class Documents:
    """One folder of the store. A name has one current version, and every version keeps its hash.

    KIND/NAME.json              the current version
    KIND/versions/SHA256.json   each version that was ever saved
    """

    def __init__(self, store: Store, kind: str) -> None:
        self._store, self._folder = store, store.root / kind

    def names(self) -> list[str]:
        """The latest to be saved comes first."""
        files = sorted(self._folder.glob("*.json"), key=lambda file: -file.stat().st_mtime_ns)
        return [file.stem for file in files]

    def get(self, name: str) -> bytes | None:
        """By its name, or by at least twelve digits of any version's SHA-256."""
        files = [self._folder / f"{name}.json"] if NAME.fullmatch(name) else []
        if _HASH.fullmatch(name):
            files += self._folder.glob(f"versions/{name}*.json")
        try:
            return next((file.read_bytes() for file in files if file.is_file()), None)
        except OSError as error:
            raise ModelError(f"cannot read {name} in the store: {error.strerror}") from error

    def put(self, name: str, content: bytes) -> None:
        if not NAME.fullmatch(name):
            raise InputError(NAME_ADVICE)
        version = self._folder / "versions" / f"{sha256(content).hexdigest()}.json"
        with self._store.writing() as staging:
            version.parent.mkdir(parents=True, exist_ok=True)
            durable.replace(staging, {version: content})
            durable.replace(staging, {self._folder / f"{name}.json": content})
