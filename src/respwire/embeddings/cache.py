"""Vectors that are paid for, in an SQLite file. It holds hashes of texts, never the texts."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from os import PathLike
from pathlib import Path
from threading import Lock

import numpy as np

from respwire.embeddings.decoding import Vectors
from respwire.errors import ConfigError

_APPLICATION_ID = int.from_bytes(b"rspw")
_VERSION = 1
_SCHEMA = (
    "CREATE TABLE spaces (id INTEGER PRIMARY KEY, sha256 BLOB NOT NULL UNIQUE, width INTEGER)",
    "CREATE TABLE vectors (space INTEGER NOT NULL, sha256 BLOB NOT NULL, vector BLOB NOT NULL, UNIQUE (space, sha256))",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {_VERSION}",
)
_BUSY_SECONDS = 120


class Cache:
    """One job's connection, shared by its threads. SQLite's own locks keep other processes in step."""

    def __init__(self, path: str | PathLike[str], identity: object) -> None:
        if not isinstance(path, str | PathLike):
            raise ConfigError(f"cache must be the path of a file, not {type(path).__name__}.", param="cache")
        self._path = Path(path).expanduser().absolute()
        self._digest = _hash(json.dumps(identity, sort_keys=True))
        self._lock = Lock()
        with self._guarded():
            self._db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)

    def prepare(self) -> None:
        """Set up a new file, or check that an old one is ours."""
        with self._transaction():
            owner, version = self._value("PRAGMA application_id"), self._value("PRAGMA user_version")
            if not (owner or version or self._value("SELECT count(*) FROM sqlite_master")):
                for statement in _SCHEMA:
                    self._db.execute(statement)
            elif owner != _APPLICATION_ID:
                raise self._fault("it is a database, but not a respwire cache")
            elif version != _VERSION:
                raise self._fault(f"its format is version {version}, and this respwire reads version {_VERSION}")
            self._db.execute("INSERT OR IGNORE INTO spaces (sha256) VALUES (?)", [self._digest])
            self._space = self._value("SELECT id FROM spaces WHERE sha256 = ?", self._digest)

    def get(self, texts: Sequence[str]) -> tuple[list[str], Vectors]:
        """Those of the texts that are stored, and their vectors."""
        by_hash = {_hash(text): text for text in texts}
        query = f"SELECT sha256, vector FROM vectors WHERE space = ? AND sha256 IN ({','.join('?' * len(by_hash))})"
        with self._guarded():
            found = self._db.execute(query, [self._space, *by_hash]).fetchall()
            width = self._width() or 0
        if all(isinstance(vector, bytes) and len(vector) == 4 * width for _, vector in found):
            vectors = np.frombuffer(b"".join([vector for _, vector in found]), "<f4").reshape(len(found), width)
            if np.isfinite(vectors).all():
                return [by_hash[digest] for digest, _ in found], vectors
        raise self._fault("a vector in it is damaged")

    def put(self, texts: Sequence[str], vectors: Vectors) -> None:
        """Store a batch, whole or not at all."""
        width = vectors.shape[1]
        pairs = zip(texts, vectors.astype("<f4", copy=False), strict=True)
        rows = [(self._space, _hash(text), vector.data) for text, vector in pairs]
        with self._transaction():
            self._db.execute("UPDATE spaces SET width = ? WHERE id = ? AND width IS NULL", [width, self._space])
            if (stored := self._width()) != width:
                raise self._fault(f"its vectors for this model have {stored} values, but the server's have {width}")
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        with self._guarded():
            self._db.close()

    def _width(self) -> int | None:
        return self._value("SELECT width FROM spaces WHERE id = ?", self._space)

    def _value(self, query: str, *values: object) -> int | None:
        value: int | None = self._db.execute(query, values).fetchone()[0]
        return value

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._guarded(), self._db:
            # A reader that later wants to write fails at once if another process is writing. This waits.
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise self._fault(str(error)) from error

    def _fault(self, problem: str) -> ConfigError:
        return ConfigError(f"Cannot use {self._path} as the embedding cache: {problem}.", param="cache")


def _hash(text: str) -> bytes:
    return sha256(text.encode()).digest()
