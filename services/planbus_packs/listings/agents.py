"""The check of a listing's form, and the comparisons that rules can make."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from planbus import PlanbusError, Result, Step

from .matching import Wording, fingerprint, plain, wording_of

CHEAP = 0.35
"""Of the list price. New goods under it are suspect."""
SAME_WORDS, SAME_SELLER_WORDS, SAME_PRICE = 0.9, 0.6, 1.25
REPEAT_OFFENDER = 2
UNSURE = 0.4


def _readable(image: str) -> str:
    """Any other URL would reach the model as text, and the photo would pass unseen."""
    if not re.match(r"data:image/[\w.+-]+;base64,|https?://[^\s?#]+\.(?:png|jpe?g|gif|webp)(?:[?#]|$)", image, re.I):
        raise ValueError("give an image as data:image/...;base64,... or as the URL of a .png, .jpg, .gif or .webp")
    fingerprint(image)
    return image


class Listing(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    seller_id: Annotated[str, Field(min_length=1, max_length=200)]
    title: Annotated[str, Field(min_length=1, max_length=300)]
    price: Annotated[float, Field(gt=0)]
    description: Annotated[str, Field(max_length=10_000)] | None = None
    brand: Annotated[str, Field(max_length=200)] | None = None
    product_code: Annotated[str, Field(max_length=200)] | None = None
    condition: Annotated[Literal["new", "used"], BeforeValidator(lambda given: plain(str(given or "new")))] = "new"
    images: Annotated[list[Annotated[str, AfterValidator(_readable)]], Field(max_length=12)] | None = None


async def check_form(step: Step) -> Result:
    try:
        listing = Listing.model_validate(step.data)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:10])
        raise PlanbusError("; ".join(problems).replace("Value error, ", "")) from None
    return Result("complete", 1, output={"images": len(listing.images or ())})


async def match_photos(step: Step) -> Result:
    fingerprints = [fingerprint(image.strip()) for image in step.data["images"]]
    evidence = [
        f"photo {fingerprints.index(used['fingerprint']) + 1} was on {used['listing_id']}, removed as counterfeit"
        for used in await step.call_tool("find_photos", fingerprints=fingerprints)
    ]
    return Result("counterfeit", 0.8, evidence[:10]) if evidence else Result("not seen before", 1)


async def match_history(step: Step) -> Result:
    listing = Listing.model_validate(step.data)
    for past in await step.call_tool("similar_listings", text=f"{listing.title} {listing.description or ''}"):
        is_same = past["similarity"] >= (SAME_SELLER_WORDS if past["same_seller"] else SAME_WORDS)
        if is_same and past["fate"] == "removed as counterfeit" and listing.price <= past["price"] * SAME_PRICE:
            whose = "the same seller's" if past["same_seller"] else "another seller's"
            return Result("counterfeit", 0.85, [f"it repeats {whose} {past['listing_id']}, removed as counterfeit"])
    return Result("no precedent", 1)


async def _claimed_brands(step: Step) -> list[dict[str, Any]]:
    found = await step.call_tool("find_brands", text=f"{step.data.get('brand') or ''} {step.data['title']}")
    return [brand for brand in found if brand["use"] != "fitted"]


async def match_brand(step: Step) -> Result:
    listing = Listing.model_validate(step.data)
    wording = wording_of(listing.title, listing.description or "")
    results = [_against(brand, listing, wording) for brand in await _claimed_brands(step)]
    if not results and (said := wording.admits or wording.hints):
        named = await step.call_tool("find_brands", text=f"{listing.title} {listing.description or ''}")
        if named:
            evidence = [f'it mentions {named[0]["brand"]}, with the words "{said}"']
            return Result("counterfeit", UNSURE, evidence, reason="its title claims no brand")
    gravest = max(results, key=lambda result: (result.conclusion == "counterfeit", result.confidence), default=None)
    return gravest or Result("clear", 0.8, ["it claims no protected brand"])


def _against(brand: dict[str, Any], listing: Listing, wording: Wording) -> Result:
    name, products = brand["brand"], brand["products"]
    if wording.admits:
        return Result("counterfeit", 0.9, [f'it offers {name} with the words "{wording.admits}"'])
    doubts = [f"its name resembles {name}, and is not spelt so"] if brand["use"] == "imitated" else []
    doubts += [f'it says "{wording.hints}"'] if wording.hints else []
    product = next((p for p in products if _code(p["code"]) == _code(listing.product_code or "")), None)
    if listing.product_code and not product:
        doubts.append(f"{name} makes nothing with the code {listing.product_code}")
    product = product or next((p for p in products if f" {plain(p['name'])} " in f" {plain(listing.title)} "), None)
    share = listing.price / product["list_price"] if product else None
    priced = f"its price is {share:.0%} of the list price" if share else "its product is not in the brand database"
    if share and share < CHEAP and listing.condition == "new" and not brand["seller_is_authorised"]:
        evidence = [*doubts, f"{priced}, from a seller who is not authorised"]
        if wording.cheapens:
            return Result("counterfeit", UNSURE, evidence, reason=f'"{wording.cheapens}" may explain the price')
        return Result("counterfeit", 0.9 if doubts else 0.75, evidence)
    if doubts:
        return Result("counterfeit", UNSURE, doubts, reason="it may be an honest slip")
    if brand["seller_is_authorised"]:
        return Result("clear", 0.95, [f"{name} has authorised the seller"])
    if not product:
        return Result("clear", UNSURE, [priced], reason="its price cannot be compared")
    return Result("clear", 0.7, [f"it is a {listing.condition} {name} {product['name']}, and {priced}"])


def _code(text: str) -> str:
    return plain(text).replace(" ", "")


async def review_risk(step: Step) -> Result:
    seller, brands = await step.call_tool("seller_record"), await _claimed_brands(step)
    against = [found for found in map(step.inputs.__getitem__, step.disputed) if found.conclusion == "counterfeit"]
    signs = [line for found in against for line in found.evidence]
    if signs and seller["removed"] >= REPEAT_OFFENDER:
        return Result("counterfeit", 0.85, [*signs, f"{seller['removed']} of the seller's listings have been removed"])
    if brands and not seller["removed"] and all(brand["seller_is_authorised"] for brand in brands):
        return Result(
            "clear", 0.8, ["the seller is authorised, and has had nothing removed", *(f"despite: {s}" for s in signs)]
        )
    return Result("unsure", UNSURE, signs, reason="the seller's record does not settle it")
