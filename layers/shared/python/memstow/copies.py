"""What a process keeps of the database between requests. A copy is used only under the version it was made for."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

T = TypeVar("T")

# What an entry's Python objects take, however little it holds.
_OVERHEAD_BYTES = 4096


@dataclass(frozen=True)
class Copy:
    version: Hashable
    value: Any
    size: int


class Copies:
    """Holds one version for each name, and drops the least recently used to stay within `most_bytes`."""

    def __init__(self, most_bytes: int) -> None:
        self.most_bytes = most_bytes
        self.bytes = 0
        self._copies: OrderedDict[Hashable, Copy] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, name: Hashable, version: Hashable, make: Callable[[], T], size: Callable[[T], int]) -> T:
        if copy := self.find(name, version):
            return cast(T, copy.value)
        # Outside the lock, so that reading a large owner holds up no other.
        value = make()
        self.keep(name, version, value, size(value))
        return value

    def find(self, name: Hashable, version: Hashable) -> Copy | None:
        with self._lock:
            if (copy := self._copies.get(name)) and copy.version == version:
                self._copies.move_to_end(name)
                return copy
        return None

    def keep(self, name: Hashable, version: Hashable, value: object, size: int) -> None:
        copy = Copy(version, value, size + _OVERHEAD_BYTES)
        with self._lock:
            if former := self._copies.pop(name, None):
                self.bytes -= former.size
            if copy.size <= self.most_bytes:
                self._copies[name] = copy
                self.bytes += copy.size
            while self.bytes > self.most_bytes:
                self.bytes -= self._copies.popitem(last=False)[1].size
