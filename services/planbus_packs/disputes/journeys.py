"""Logistics analysis: whose fault a parcel's scans show."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from planbus import Result, Step

from .fields import COMPLAINTS, Fields
from .findings import RECORD, CannotTellError, agent

LOST_AFTER_DAYS = 7
SCALE_TOLERANCE = Decimal("0.1")
EVENTS = ("label_created", "picked_up", "in_transit", "damaged", "bad_address", "refused", "delivered", "signed_for")


class Scan(NamedTuple):
    day: date
    event: str
    kg: Decimal | None


def read_scans(data: Fields) -> list[Scan]:
    if not isinstance(data["tracking"], list):
        raise data.refuse("tracking", "a list of scans")
    rows = [Fields(row, f"tracking[{index}]") for index, row in enumerate(data["tracking"])]
    scans = [Scan(r.day("date"), r.choice("event", EVENTS), r.number("kg") if "kg" in r else None) for r in rows]
    # Carriers list scans in either order. Within a day, EVENTS has the order of a journey.
    return sorted(scans, key=lambda scan: (scan.day, EVENTS.index(scan.event)))


def first(scans: list[Scan], *events: str) -> Scan | None:
    return next((scan for scan in scans if scan.event in events), None)


@agent
async def trace_parcel(step: Step) -> Result:
    data = Fields(step.data)
    complaint, scans = data.choice("complaint", COMPLAINTS), read_scans(data)
    weights = [scan.kg for scan in scans if scan.kg]
    if complaint in ("damaged", "defective") and (damage := first(scans, "damaged")):
        return Result("carrier", RECORD, [f"the carrier scanned the parcel as damaged on {damage.day}"])
    if complaint == "incomplete" and weights and weights[-1] < weights[0] * (1 - SCALE_TOLERANCE):
        return Result("carrier", RECORD, [f"the parcel went from {weights[0]} kg to {weights[-1]} kg on the way"])
    if complaint not in ("not_received", "late"):
        return Result("clean journey", RECORD, [f"none of {len(scans)} scans bears on the complaint"])
    if fault := first(scans, "bad_address", "refused"):
        return Result("buyer", RECORD, [f"the parcel was scanned as {fault.event} on {fault.day}"])
    arrival = first(scans, "signed_for") or first(scans, "delivered")
    if arrival is None:
        return judge_absence(data, scans)
    if complaint == "late":
        return judge_delay(data, scans, arrival)
    if arrival.event == "signed_for":
        return Result("buyer", RECORD, [f"the parcel was signed for on {arrival.day}"])
    raise CannotTellError(f"the parcel was scanned as delivered on {arrival.day}, but nobody signed for it")


def judge_absence(data: Fields, scans: list[Scan]) -> Result:
    claimed = data.day("claimed_on")
    if all(scan.event == "label_created" for scan in scans):
        if claimed <= (ship_by := data.day("ship_by")):
            raise CannotTellError(f"the seller has until {ship_by} to ship")
        return Result("seller", RECORD, [f"the parcel was due out by {ship_by}, and the carrier never got it"])
    if (silence := (claimed - scans[-1].day).days) < LOST_AFTER_DAYS:
        raise CannotTellError(f"the parcel was scanned on {scans[-1].day}, and may yet arrive")
    return Result("carrier", RECORD, [f"no scan in the {silence} days after {scans[-1].day}, so the parcel is lost"])


def judge_delay(data: Fields, scans: list[Scan], arrival: Scan) -> Result:
    if (delay := (arrival.day - data.day("deliver_by")).days) <= 0:
        return Result("buyer", RECORD, [f"the parcel arrived in time, on {arrival.day}"])
    if not (pickup := first(scans, "picked_up")):
        raise CannotTellError("the parcel was late, but no scan says when the carrier got it")
    sellers = min(delay, max(0, (pickup.day - data.day("ship_by")).days))
    evidence = f"days late: {delay}, of which {sellers} before pickup and {delay - sellers} in transit"
    if sellers * 2 == delay:
        raise CannotTellError(evidence)
    return Result("seller" if sellers * 2 > delay else "carrier", RECORD, [evidence])
