"""Vectors for one text or for millions. Importing this package imports numpy."""

from respwire.embeddings.block import Batch
from respwire.embeddings.embedder import AsyncEmbedder, Embedder
from respwire.embeddings.reply import EmbeddingReply
from respwire.embeddings.space import Space

__all__ = ["AsyncEmbedder", "Batch", "Embedder", "EmbeddingReply", "Space"]
