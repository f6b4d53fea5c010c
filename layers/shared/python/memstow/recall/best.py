"""Picks the highest of many values."""

import numpy as np
from numpy.typing import NDArray

from memstow.recall.corpus import Rows, Values

_LEAST_GROUPS_EACH, _GROUP = 2, 16


def best_places(values: Values | NDArray[np.uint16], count: int) -> Rows:
    """The places of the `count` highest values, in no particular order."""
    if len(values) <= count:
        return np.arange(len(values))
    groups = len(values) // _GROUP
    if groups < _LEAST_GROUPS_EACH * count:
        return values.argpartition(-count)[-count:]
    # The best of `count` different groups reach this value, and few others do.
    least = np.sort(values[: _GROUP * groups].reshape(_GROUP, groups).max(axis=0))[-count]
    reaching = np.flatnonzero(values >= least)
    return reaching[values[reaching].astype(np.float32).argpartition(-count)[-count:]]


def in_order(rows: Rows, totals: Values) -> Rows:
    """The places of the rows, best first. Of two equals, the newer comes first."""
    return np.lexsort((-rows, -totals))


def numbers_in_groups(groups: NDArray[np.integer]) -> Rows:
    """Given each item's group in ascending order, which of its group's items it is, from 0."""
    return np.arange(len(groups)) - groups.searchsorted(groups)
