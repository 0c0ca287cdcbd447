import json
import re

from planbus_services.gateway.console.texts import GATEWAY, catalogue, translator

CALL = re.compile(r'(?<!\w)t\(\s*("(?:[^"\\]|\\.)*")')
SLOT = re.compile(r"\{\w+\}")


def texts_in_use():
    files = [file for file in GATEWAY.rglob("*") if file.suffix in (".html", ".js", ".py")]
    return {json.loads(text) for file in files for text in CALL.findall(file.read_text())}


def test_every_text_has_its_chinese_translation_and_no_translation_is_left_over():
    used, translated = texts_in_use(), set(catalogue("zh"))
    assert "Sign in" in used
    assert used - translated == set()
    assert translated - used == set()


def test_a_translation_is_chinese_and_has_the_slots_of_its_text():
    for text, chinese in catalogue("zh").items():
        assert set(SLOT.findall(text)) == set(SLOT.findall(chinese)), text
        assert re.search("[\u4e00-\u9fff]", chinese) or not re.search("[a-z]{4}", SLOT.sub("", chinese)), text


def test_the_chat_finds_its_texts_in_its_own_folder():
    static = GATEWAY / "console/static"
    used = {json.loads(text) for file in static.rglob("*.js") for text in CALL.findall(file.read_text())}
    assert used <= set(json.loads((static / "zh.json").read_text()))


def test_a_count_chooses_the_form_and_braces_in_a_value_stay():
    t = translator("en")
    assert [t("{n} plan|{n} plans", n=n) for n in (0, 1, 2)] == ["0 plans", "1 plan", "2 plans"]
    assert t("By {name}", name="{n}") == "By {n}"
