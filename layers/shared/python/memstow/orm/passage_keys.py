"""A passage's key: one 64-bit number, with its owner's id in the high half and its slot in the low half.

A slot is a passage's number within its owner. Keys let a search over several owners hold its passages in one
sorted array. SQL builds a key with `owner_id::bigint << 32 | slot`, and splits it with `>> 32` and `& 2147483647`.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]

_SLOT_BITS = 32
HAS_KEY = "owner_id = (key >> 32)::int AND slot = (key & 2147483647)::int"
# If the planner could count the keys, it would plan anew for every call, which costs more than reading them.
PASSAGES_WITH_KEYS = f"""unnest((SELECT %(keys)s::bigint[])) AS key, LATERAL (
    SELECT * FROM passages WHERE {HAS_KEY} OFFSET 0) AS passages"""


def passage_keys(owner_ids: Sequence[int], sizes: Sequence[int], slots: NDArray[np.integer]) -> Keys:
    """The keys of `slots`, of which the first `sizes[0]` are the first owner's, and so on."""
    return (np.array(owner_ids, np.int64) << _SLOT_BITS).repeat(sizes) | slots


def same_owner(keys: Keys, key: int | Keys) -> NDArray[np.bool_]:
    return np.asarray(keys >> _SLOT_BITS == key >> _SLOT_BITS)
