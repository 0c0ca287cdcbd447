from planbus_services.orchestrator.partition import Partition


async def advance(partition, offset):
    partition.fold.progress.offset = offset
    return await partition.save(partition.draft_snapshot())


async def test_a_paused_orchestrator_cannot_write_over_its_successors_snapshot(space):
    paused = await Partition.load(space, 0, end=100)
    assert await advance(paused, 10)
    successor = await Partition.load(space, 0, end=100)
    assert await advance(successor, 30)
    assert not await advance(paused, 20)
    assert not paused.has_changed
    assert (await Partition.load(space, 0, end=100)).offset == 30


async def test_after_a_wipe_the_next_snapshot_is_a_whole_one(space):
    partition = await Partition.load(space, 0, end=100)
    assert await advance(partition, 10)
    await space.store.write("snapshot:0", {}, 1, replace=True)
    assert not await advance(partition, 20)
    assert partition.draft_snapshot()[1] is True


async def test_a_snapshot_from_beyond_the_end_of_the_topic_is_not_used(space):
    assert await advance(await Partition.load(space, 0, end=100), 50)
    assert (await Partition.load(space, 0, end=7)).offset == 0
