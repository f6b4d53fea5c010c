"""The standing facts that a request needs, when the profile has no room for them."""

from collections.abc import Collection
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memstow.adapters.embedder import Embedder
from memstow.orm.database import Transaction
from memstow.orm.standing_reads import Reach, nearest
from memstow.profile.items import Item, still_standing

# A request seldom names the fact that bears on it, so a slight nearness is enough.
_LEAST_SIMILARITY = 0.12
# One that is far behind the nearest is about something else.
_BEHIND_THE_NEAREST = 0.3
# To miss a constraint or an instruction costs more than to show one that is not needed.
_HEAD_START = {"constraint": 0.05, "instruction": 0.05}


def needed_for(
    embedder: Embedder,
    tx: Transaction,
    reach: Reach,
    vector: NDArray[np.float32],
    shown: Collection[UUID],
    most: int,
) -> list[Item]:
    """Up to `most` facts, the nearest to the vector first. `shown` has the ids of those that are in the profile."""
    found = nearest(tx, reach, vector, shown, 2 * most)
    floor = embedder.unrelated_cosine
    scores = {
        fact: (cosine - floor) / (1 - floor) + _HEAD_START.get(fact.category, 0) for fact, cosine in found
    }
    least = max(_LEAST_SIMILARITY, max(scores.values(), default=0) - _BEHIND_THE_NEAREST)
    near = sorted((fact for fact in scores if scores[fact] >= least), key=scores.__getitem__, reverse=True)
    items = []
    for item in still_standing(tx, reach, near, None)[:most]:
        later = item.doubted_by
        items += [Item(later), item] if later and later.standing_id not in shown else [item]
    return list({item.said.standing_id: item for item in items}.values())
