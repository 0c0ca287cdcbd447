import asyncio

import pytest

from planbus.canary.releases import Releases
from planbus.errors import PlanbusError
from planbus.pack.loading import load_pack
from planbus.settings import Settings
from planbus.space import open_space
from tests.evals.inline import planbus, planbus_json
from tests.evals.shop import orders, shop
from tests.support import commands
from tests.support.cluster import cluster
from tests.support.commands import write_lines
from tests.support.engine import engine, until
from tests.support.packs import traced


async def start(space, folder, *, shadow=False, percent=50, **more):
    releases = Releases(space, "ada")
    return releases, await releases.start(
        load_pack(folder).pack, None, shadow=shadow, single_agent="", percent=percent, **more
    )


async def test_on_kafka_a_planted_regression_is_rolled_back_and_an_identical_revision_is_not(kafka, redis, tmp_path):
    good, strict = shop(tmp_path / "good"), shop(tmp_path / "strict", "strict")
    async with cluster(kafka.address, redis.address, good, inline=("intake", "orchestrator"), partitions=2) as c:
        c.start("agent")
        c.start("audit")
        catalog, env = c.space.catalog, {"PLANBUS_KAFKA": kafka.address, "PLANBUS_SPACE": c.space.settings.space}
        env |= {"PLANBUS_DATA": good / "data", "PLANBUS_DATABASE": c.space.settings.database_url}

        async def traffic(prefix):
            """Orders that should all be paid, and are labelled so."""
            outcomes = await c.run_all([order for n in range(3) for order in orders(range(11, 51), f"{prefix}{n}-")])
            await Releases(c.space, "ada").label(c.trail, {outcome["task_id"]: "pay" for outcome in outcomes})
            return outcomes

        releases, same = await start(c.space, good)
        await traffic("same")
        (report,) = await asyncio.to_thread(commands.planbus_json, "canary", "report", env=env)
        assert (report["state"], report["verdict"]["reason"]) == ("running", "the candidate is not clearly worse")
        assert report["total"]["stable"]["tasks"] + report["total"]["candidate"]["tasks"] == 120
        await releases.promote(same, "")

        _, worse = await start(c.space, strict)
        for outcome in await traffic("worse"):
            assert outcome["revision"] == (worse.candidate if worse.takes(outcome["task_id"]) else worse.stable)
        closure = await until(lambda: catalog.closures.get(worse.id))
        assert (closure.state, closure.by) == ("rolled_back", "planbus")
        assert "misses the label" in closure.reason
        assert catalog.closures[same.id].state == "promoted"
        assert {outcome["revision"] for outcome in await c.run_all(orders(range(20)))} == {worse.stable}

        await start(c.space, good, shadow=True, percent=100)
        await c.run_all(orders(range(20), "live"))
        await until(lambda: sum("~shadow-" in t.task_id for t in c.trail.latest("SUCCEEDED")) == 20)
        assert len(await c.outcomes()) == 280


async def test_a_shadow_makes_no_write_asks_nobody_and_tells_upstream_nothing(tmp_path):
    pack = shop(tmp_path / "good")
    async with engine(pack) as e:
        releases, canary = await start(e.space, shop(tmp_path / "new", "strict", "always"), shadow=True, percent=100)
        live = await e.run_all(orders([5, 20, -1]) * 2)
        await until(lambda: len(e.trail.latest("SUCCEEDED")) == 4 and e.trail.latest("TERMINATED"))

        assert [outcome["conclusion"] for outcome in live] == ["pay", "pay", None]
        assert sorted(line for line in traced(pack) if "write" in line) == ["write 20", "write 5"]
        assert sorted(event["subject"] for event in await e.values(e.space.topics.results)) == ["o20", "o5"]
        assert [item.task_id for item in e.trail.latest("WAITING_APPROVAL")] == ["o-1"]
        total = (await releases.report(canary, e.trail)).total
        assert (total.agreement.count, total.agreement.of, total.candidate.human_intervention.count) == (2, 3, 1)
        with pytest.raises(PlanbusError, match="a shadow cannot be retried"):
            await e.desk.retry(await e.desk.task(canary.shadow_id("o-1")), None)


async def test_a_failing_shadow_is_rolled_back_with_no_labels_and_stays_so(tmp_path):
    async with engine(shop(tmp_path / "good")) as e:
        releases, canary = await start(e.space, shop(tmp_path / "bad", "broken"), shadow=True, percent=100)
        assert {outcome["state"] for outcome in await e.run_all(orders(range(60, 80)))} == {"SUCCEEDED"}
        assert "it fails in" in (await until(lambda: e.space.catalog.closures.get(canary.id))).reason
        with pytest.raises(PlanbusError, match="rolled back by planbus"):
            await releases.ramp(canary, 100)


async def test_applying_the_stable_revision_keeps_a_canary_and_any_other_ends_it_for_good(tmp_path):
    stable, candidate, third = (load_pack(shop(tmp_path / n, n)).pack for n in ("sound", "strict", "curious"))
    async with engine(tmp_path / "sound") as e:
        for applied, state in ((third, "superseded"), (candidate, "promoted")):
            _, canary = await start(e.space, tmp_path / "strict")
            await e.space.apply([stable])
            assert e.space.catalog.running("test") == canary
            await e.space.apply([applied])
            await e.space.apply([stable])
            assert e.space.catalog.running("test") is None
            assert e.space.catalog.closures[canary.id].state == state


def test_a_release_from_start_to_promotion_and_back(tmp_path):
    good, strict, data = shop(tmp_path / "good"), shop(tmp_path / "strict", "strict"), tmp_path / "data"

    def canary(*arguments, status=0):
        return planbus("canary", *arguments, "--data", data, status=status)

    def run(tasks):
        return planbus_json("run", good, write_lines(tmp_path / "tasks.jsonl", tasks), "--data", data)

    run(orders([1]))
    assert "there is no canary" in canary("report", status=1).stderr
    (started,) = planbus_json("canary", "start", strict, "--percent", "0", "--data", data)
    assert "has a canary running" in canary("start", strict, status=1).stderr
    assert "not a percentage" in canary("ramp", "150", status=1).stderr
    canary("ramp", "100%")
    assert run(orders([20]))[0]["revision"] == started["candidate"]
    assert "did you mean 'pay'" in canary("label", "o20", "pai", status=1).stderr
    canary("label", write_lines(tmp_path / "labels.jsonl", [{"task_id": "o20", "expected": "pay"}]))
    report = canary("report").stdout
    assert "Verdict: too little data" in report
    assert ["accuracy", "-", "0.0%"] in [line.split()[:3] for line in report.splitlines()]

    assert "too little data" in canary("promote").stderr
    assert applied(data) == started["candidate"]
    canary("rollback")
    assert applied(data) == started["stable"]


def applied(data):
    async def read():
        async with open_space(Settings.load(data)) as space:
            await space.catalog.catch_up()
            return space.catalog.current["test"]

    return asyncio.run(read())
