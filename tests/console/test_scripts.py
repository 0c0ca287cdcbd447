"""The scripts' own algorithms, run in the browser on seeded inputs."""

import random

import pytest

from planbus_services.gateway.console.texts import GATEWAY
from tests.console.browsing import static_site, visit


@pytest.fixture(scope="module")
def page(browser):
    with static_site(GATEWAY / "console/static") as url, visit(browser, url) as page:
        page.goto("/")
        yield page


def in_page(page, module, function, value):
    return page.evaluate(f"async (value) => ({function})(await import('/{module}.js'), value)", value)


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("2 * 3 * 4 = `a<b` [7]", "<p>2 * 3 * 4 = <code>a&lt;b</code> [7]</p>"),
        ("3. a\n   - b\n4. c", '<ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol>'),
        ("```\n**open", "<pre>**open</pre>"),
        ("a|b\n-|-\n1|2", "<tbody><tr><td>1</td><td>2</td></tr></tbody>"),
        ("[x](javascript:alert(1))", "<p>[x](javascript:alert(1))</p>"),
        ("![bank.example](https://other.example/p.png)", "bank.example</a><small> (other.example)</small>"),
        ("[my-bank.example](https://bank.example)", "</a><small> (bank.example)</small>"),
    ],
)
def test_markdown(page, text, markup):
    draw = "({markdown}, text) => markdown(text).map((block) => block.outerHTML).join('')"
    assert markup in in_page(page, "chat/markdown", draw, text)


def test_any_half_written_markdown_keeps_its_words(page):
    chance, marks = (
        random.Random(1),
        ["**", "*", "`", "\n", "\n\n", "- ", "  ", "> ", "# ", "|", "[1]", "<i>", "\r", "w"],
    )
    texts = ["".join(chance.choices(marks, k=30)).replace("```", "`") for _ in range(500)]
    draw = "({markdown}, texts) => texts.map((text) => markdown(text).map((block) => block.textContent).join(''))"
    for text, shown in zip(texts, in_page(page, "chat/markdown", draw, texts), strict=True):
        assert (shown.count("w"), shown.count("<i>")) == (text.count("w"), text.count("<i>")), text


def test_a_diff_holds_both_texts(page):
    chance = random.Random(2)
    pairs = [[chance.choices("abc", k=chance.randrange(12)) for _ in range(2)] for _ in range(200)]
    diffs = in_page(page, "diff", "({diffLines}, pairs) => pairs.map((pair) => diffLines(...pair))", pairs)
    for pair, diff in zip(pairs, diffs, strict=True):
        assert [[line for sign, line in diff if sign != other] for other in "+-"] == pair


def test_subtasks_stand_apart_and_right_of_what_they_wait_for(page):
    chance = random.Random(3)
    plans = [
        [{"id": n, "after": chance.sample(range(n), min(n, chance.randrange(3)))} for n in range(size)]
        for size in (1, 2, 10, 40, 200)
    ]
    lay_out = "({layout}, plans) => plans.map((nodes) => Object.fromEntries(layout(nodes).places))"
    for nodes, places in zip(plans, in_page(page, "layout", lay_out, plans), strict=True):
        assert len({(place["x"], place["y"]) for place in places.values()}) == len(nodes)
        assert all(places[str(n)]["x"] < places[str(node["id"])]["x"] for node in nodes for n in node["after"])
