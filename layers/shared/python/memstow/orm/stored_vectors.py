"""What a search reads of vectors: their cosines with a query, or the vectors themselves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from memstow.orm.database import Transaction, listed
from memstow.orm.memory_orm import DIMENSIONS
from memstow.orm.passage_keys import HAS_KEY, PASSAGES_WITH_KEYS, Keys, passage_keys

_SIMILARITY = np.dtype([("cosine", ">i4"), ("slot", ">i4")])
_WHOLE = np.dtype([("sentence_bytes", ">i2"), ("head", "V4"), ("values", ">f2", DIMENSIONS)])
_COSINE_UNITS = 1 << 30

_PASSAGES_OF_OWNERS = """unnest((SELECT %(owners)b::int[])) AS owner, LATERAL (
    SELECT * FROM passages WHERE owner_id = owner OFFSET 0) AS passages"""


class StoredVectors(NamedTuple):
    wholes: NDArray[np.float32]
    sentences: bytes
    """The packed vectors of the passages' sentences, one passage after another."""
    sentence_bytes: NDArray[np.integer]
    """How much of that each passage has."""


def similarities(
    tx: Transaction, vector: NDArray[np.float32], *, owner_ids: Sequence[int] = (), keys: Keys | None = None
) -> tuple[Keys, NDArray[np.float32]]:
    """Exact cosines: of the passages with these keys, or else of all the owners' passages."""
    params: dict[str, object] = {"vector": HalfVector(vector)}
    if keys is None:
        source, params["owners"] = _PASSAGES_OF_OWNERS, list(owner_ids)
    else:
        source, params["keys"] = PASSAGES_WITH_KEYS, listed(keys.tolist())
    # `<#>` is minus the cosine. During a reindex, a vector of another model counts as none. Encoding a value costs
    # more than computing a cosine, so each cosine shares one number with its slot, as `_SIMILARITY` reads it.
    query = f"""
        SELECT owner_id, coalesce(string_agg(int8send(
            (CASE WHEN model = (SELECT own_model()) THEN embedding <#> %(vector)b::halfvec END
             * -{_COSINE_UNITS})::bigint << 32 | slot), ''), '')
        FROM {source} GROUP BY owner_id"""
    found = tx.execute(query, params).fetchall()
    rows = np.frombuffer(b"".join([packed for _, packed in found]), _SIMILARITY)
    sizes = [len(packed) // _SIMILARITY.itemsize for _, packed in found]
    found_keys = passage_keys([owner_id for owner_id, _ in found], sizes, rows["slot"])
    return found_keys, (rows["cosine"] / _COSINE_UNITS).astype(np.float32)


def read_vectors(tx: Transaction, keys: Keys) -> StoredVectors:
    """The vectors in the order of the keys. A passage with no vector of this model has zeros."""
    # One long value is sent at once, and many short ones 8 KB at a time.
    query = f"""
        SELECT string_agg(int2send(length(sentences)::smallint) || whole, '' ORDER BY place),
               string_agg(sentences, '' ORDER BY place)
        FROM unnest((SELECT %(keys)s::bigint[])) WITH ORDINALITY AS asked (key, place) LEFT JOIN LATERAL (
                 SELECT embedding, sentences AS packed FROM passages
                 WHERE {HAS_KEY} AND embedding IS NOT NULL AND model = (SELECT own_model()) OFFSET 0) AS own ON true,
             LATERAL (SELECT coalesce(halfvec_send(embedding), %(blank)s) AS whole,
                             coalesce(packed, '') AS sentences) AS sent"""
    params = {"keys": listed(keys.tolist()), "blank": bytes(_WHOLE.itemsize - 2)}
    [(packed, sentences)] = tx.execute(query, params).fetchall()
    wholes = np.frombuffer(packed or b"", _WHOLE)
    return StoredVectors(wholes["values"].astype(np.float32), sentences or b"", wholes["sentence_bytes"])
