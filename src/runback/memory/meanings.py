"""Finding entries by embeddings. A memory keeps its model's name, and each entry's vector."""

import json
import os
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from runback.core.errors import BadInput, Halt
from runback.core.release import installing
from runback.core.text import one_line, shorten, storable
from runback.memory.store import Store

Vectors = NDArray[np.float32]
Encode = Callable[[Sequence[str]], Vectors]
"""One row of unit length for each text."""

MODEL = "embeddings"
"""The name of the memory's fact."""
_NEAR_ENOUGH = 0.25
"""A cosine."""
_AT_ONCE, _LONGEST = 256, 2000


@cache
def encoder(model: str) -> Encode:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        import torch
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError:
        raise Halt(f"embeddings need an extra: {installing('embeddings')}") from None
    disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        loaded = SentenceTransformer(model)
    except Exception as error:  # The hub lets the errors of its HTTP client through.
        why = shorten(one_line(str(error)), 200)
        raise BadInput(f"cannot load the embedding model {model!r}: {why}") from error

    def encode(texts: Sequence[str]) -> Vectors:
        cut = [storable(text[:_LONGEST]) for text in texts]
        # Threads wait for each other, which costs tenfold while a run's programs have the cores.
        threads = torch.get_num_threads()
        torch.set_num_threads(1 if len(cut) == 1 else threads)
        try:
            vectors = loaded.encode(cut, normalize_embeddings=True, show_progress_bar=False)
        finally:
            torch.set_num_threads(threads)
        return np.asarray(vectors, np.float32)

    return encode


class Meanings:
    """Every vector is held in memory, and a query is compared with all: no index to go stale."""

    def __init__(self, store: Store, model: str) -> None:
        self._store, self._model, self._encode = store, model, encoder(model)
        self._blocks: list[tuple[list[int], Vectors]] = []
        """The vectors' numbers and values, as they were read."""

    def fill(self) -> None:
        """Give a vector to each entry that is new, or was edited."""
        lacking = "SELECT id FROM entries EXCEPT SELECT entry FROM vectors"
        ids = [number for (number,) in self._store.rows(lacking)]
        for start in range(0, len(ids), _AT_ONCE):
            entries = self._store.entries(ids[start : start + _AT_ONCE])
            cues = [entry.lesson.cue or entry.lesson.text for entry in entries.values()]
            vectors = self._encode(cues) if cues else ()
            with self._store.transaction():
                self._refuse_other_model()
                now = self._store.entries(entries)  # Another process may have edited them.
                for entry, vector in zip(entries.values(), vectors, strict=True):
                    if entry.id in now and now[entry.id].lesson == entry.lesson:
                        insert = "INSERT OR IGNORE INTO vectors (entry, vector) VALUES (?, ?)"
                        self._store.rows(insert, entry.id, vector.astype("<f4").tobytes())

    def nearest(self, text: str, most: int) -> dict[int, float]:
        """Entries' ids, each with its cosine."""
        self._read_new()
        self._refuse_other_model()
        if not self._blocks:
            return {}
        [query] = self._encode([text])
        if any(block.shape[1] != len(query) for _, block in self._blocks):
            raise BadInput(f"the vectors in {self._store.path} are another model's: embed it again")
        near: list[tuple[float, int]] = []
        for numbers, block in self._blocks:
            cosines = np.einsum("ij,j->i", block, query)  # On one thread, unlike `@`.
            # Twice as many, since some may be those of entries that are gone.
            top = np.argpartition(-cosines, min(2 * most, len(numbers) - 1))[: 2 * most]
            near += [(float(cosines[n]), numbers[n]) for n in top if cosines[n] >= _NEAR_ENOUGH]
        near = sorted(near, key=lambda each: (-each[0], each[1]))[: 2 * most]
        live = "SELECT number, entry FROM vectors WHERE number IN (SELECT value FROM json_each(?))"
        owners = dict(self._store.rows(live, json.dumps([number for _, number in near])))
        return dict([(owners[n], cosine) for cosine, n in near if n in owners][:most])

    def _refuse_other_model(self) -> None:
        """Two models' vectors may be of one length, and still cannot be compared."""
        if self._store.fact(MODEL) != self._model:
            raise Halt(f"{self._store.path} has been given another embedding model: run this again")

    def _read_new(self) -> None:
        after = "SELECT number, vector FROM vectors WHERE number > ? ORDER BY number LIMIT 20000"
        while rows := self._store.rows(after, self._blocks[-1][0][-1] if self._blocks else 0):
            numbers, blobs = zip(*rows, strict=True)
            if len({len(blob) for blob in blobs}) > 1 or len(blobs[0]) % 4:
                raise BadInput(f"the vectors in {self._store.path} are damaged: embed it again")
            block = np.frombuffer(b"".join(blobs), "<f4").reshape(len(rows), -1)
            self._blocks.append((list(numbers), block))
