"""The rules' checker against the simulation's histories, which reach corners that no scenario does."""

from collections import Counter

from planbus.audit.conduct import Conduct
from planbus.core.facts import Accepted, decode_fact
from planbus.core.history import decode_entry
from tests.simulation.world import World


def test_no_honest_history_is_accused_through_replans_fallbacks_reviews_and_takeovers():
    followed = {}
    for seed in range(60):
        (world := World(seed, Counter())).run()
        for entry in (decode_entry(record) for _, output in world.orchestrator.log if output for record in output[0]):
            if isinstance(fact := decode_fact(entry.fact), Accepted):
                followed[seed, entry.uid] = Conduct(fact, world.orchestrator.revisions)
            if conduct := followed.get((seed, entry.uid)):
                assert list(conduct.follow(entry, fact)) == [], (seed, entry.task_id, entry.seq)
    assert len(followed) > 500
