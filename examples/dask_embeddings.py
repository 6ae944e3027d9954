"""Embed texts on a Dask cluster. The embedder goes to the workers as it is, and they read the key for themselves.

python -m examples.dask_embeddings
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from respwire.embeddings import Embedder


def embed_on_cluster(
    cluster: Any, embedder: Embedder, texts: Sequence[str], texts_per_task: int = 10_000
) -> NDArray[np.float32]:
    """One row for each text. Each task splits, retries and checks its own share."""
    shares = [texts[start : start + texts_per_task] for start in range(0, len(texts), texts_per_task)]
    return np.concatenate(cluster.gather(cluster.map(embedder.embed, shares)))


def main() -> None:
    import distributed

    from respwire_vendors.openai import Client

    texts = [f"Review number {number}" for number in range(1_000)]
    embedder = Client().embedder("text-embedding-3-small", dimensions=256)
    # With the address of a scheduler in place of these options, the same code runs on many machines.
    with distributed.Client(n_workers=2, dashboard_address=None) as cluster:  # type: ignore[no-untyped-call]
        vectors = embed_on_cluster(cluster, embedder, texts, texts_per_task=250)
    print(f"{len(vectors)} vectors of {vectors.shape[1]}")


if __name__ == "__main__":
    main()
