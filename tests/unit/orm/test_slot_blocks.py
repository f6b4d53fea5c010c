import numpy as np

from memstow.orm.slot_blocks import BLOCK_SLOTS, SIGNS, Field, read_slot_blocks, write_records
from memstow.recall.corpus import rows_in
from memstow.scope import Scope


def test_records_scattered_over_many_blocks_and_owners_are_read_back_under_their_keys(stack):
    chance, written = np.random.default_rng(0), {}
    with stack.runtime.transaction(Scope("home", None)) as tx:
        for owner_id, count in ((300, 150), (2, 3), (7, 1), (9, 60)):
            slots = chance.choice(300 * BLOCK_SLOTS, count, replace=False).tolist()
            records = np.frombuffer(chance.bytes(count * SIGNS.itemsize), SIGNS)
            write_records(tx, owner_id, slots, {Field.SIGNS: records})
            if owner_id != 9:
                written |= dict(zip([owner_id << 32 | slot for slot in slots], records.tolist(), strict=True))
        blocks = read_slot_blocks(tx, [300, 2, 5, 7], Field.SIGNS)
    assert blocks.records[rows_in(blocks, np.array(list(written)))].tolist() == list(written.values())
    assert sum(map(any, blocks.records.tolist())) == len(written)
