"""An edit changes the text of a pack only where it must."""

import random
from copy import deepcopy
from pathlib import Path

import pytest

import planbus_packs
from planbus.errors import PlanbusError
from planbus.pack.editing.changes import changed
from planbus.pack.editing.outline import TextError, read
from planbus.pack.editing.patching import rewrite

TEXT = """\
# The shop's pack.
name:   'shop'

agents:
    # Asked first.
    order:                  # keep it narrow
        fields: [ a,b ]     # nothing private
        prompt: >-
            You check
            orders.
        model:

    # The cheap ones.
    one: {call: "agents:one"}
    two: {call: "agents:two"}

# What upstream sends.
tasks:
    job:
        playbook:
        - {subtask_id: a, agent_type: one, objective: A.}   # first
        # Then this.
        - subtask_id: b
          agent_type: two
          objective: B.
# The end.
"""


def edit(text, change):
    path, value = change
    return rewrite(text, changed(read(text)[0], path.split("."), value))


@pytest.mark.parametrize(
    ("path", "value", "before", "after"),
    [
        ("agents.order.fields", ["a"], "[ a,b ]", "[a]"),
        ("agents.order.model", "small", "model:", "model: small"),
        ("agents.order.prompt", "Short.", ">-\n            You check\n            orders.", "Short."),
        ("agents.three", {"fields": ["c"]}, '"agents:two"}\n', '"agents:two"}\n    three: {fields: [c]}\n'),
        ("agents.one", None, '    one: {call: "agents:one"}\n', ""),
    ],
)
def test_an_edit_touches_its_own_lines_alone(path, value, before, after):
    assert edit(TEXT, (path, value)) == TEXT.replace(before, after)


def test_a_subtask_that_moves_takes_its_comments_along():
    first, second = read(TEXT)[0]["tasks"]["job"]["playbook"]
    text = edit(TEXT, ("tasks.job.playbook", [second | {"objective": "C."}, first]))
    assert text.endswith(
        "        # Then this.\n        - subtask_id: b\n          agent_type: two\n          objective: C.\n"
        "        - {subtask_id: a, agent_type: one, objective: A.}   # first\n# The end.\n"
    )


def test_comments_inside_brackets_outlive_an_edit_of_the_list():
    text = edit("name: x\nsensitive: [\n  phone,  # by law\n  mail,  # asked for\n]\n", ("sensitive", ["phone"]))
    assert "# by law" in text
    assert "# asked for" in text


def test_a_change_to_an_anchored_value_leaves_its_aliases_as_they_were():
    text = "name: x\nagents:\n  a: &base {fields: [x]}\n  b: *base\n  c:\n    <<: *base\n    prompt: C.\n"
    agents = read(edit(text, ("agents.a.fields", ["y"])))[0]["agents"]
    assert [agents[name]["fields"] for name in "abc"] == [["y"], ["x"], ["x"]]
    with pytest.raises(PlanbusError, match="YAML page"):
        edit(text, ("agents.a", None))


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [xxxxxxxx]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30)),
        "a: &a [*a]",
        "a: " + "[" * 200 + "]" * 200,
        "a: !!python/name:builtins.len",
        "a: !!int x",
        "a: !!bool x",
        "? [a]\n: b",
        "a: 1\na: 2",
        "a: 1\n---\nb: 2",
        "",
        "\x00",
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_yaml_that_is_no_plain_document_is_refused(text):
    with pytest.raises(TextError):
        read(text)


WORDS = [
    *("yes", "null", "1.0", "2027-01-04", "", " x", "x ", "a: b", "# no", "a #b", "- a", "*a", "${X}", "{{ item }}"),
    *(
        "退款",
        "😀",
        "a\nb",
        "a\n\nb\n",
        "\n",
        " a\nb",
        "a\n b\n\n",
        "a\tb",
        "a\r\nb",
        "\u2028",
        "\x85",
        "it's",
        '"',
        "---",
    ),
    *("long words " * 30 + "end", "two  spaces " * 20 + "end", "x" * 300, "a, b", "[a]", "? a", "a\n# b", "...", "="),
]


def any_value(dice, depth=0):
    kind = dice.randrange(6 if depth < 3 else 4)
    if kind < 4:
        return dice.choice(WORDS) if kind else dice.choice([0, 1.5, True, -7, 1e30])
    items = [any_value(dice, depth + 1) for _ in range(dice.randrange(4))]
    return items if kind == 4 else {dice.choice(WORDS[:20]): item for item in items}


def disturb(dice, value):
    keys = list(value) if isinstance(value, dict) else list(range(len(value)))
    key = dice.choice(keys) if keys else None
    if key is not None and isinstance(value[key], dict | list) and dice.random() < 0.75:
        disturb(dice, value[key])
    elif key is not None and key != "name" and dice.random() < 0.3:
        del value[key]
    elif key is not None and dice.random() < 0.5:
        value[key] = any_value(dice)
    elif isinstance(value, dict):
        value[dice.choice(WORDS[:20])] = any_value(dice)
    else:
        value.insert(dice.randint(0, len(value)), any_value(dice))


@pytest.mark.parametrize("seed", range(12))
def test_any_edit_reads_back_as_it_was_meant(seed):
    dice = random.Random(seed)
    text = TEXT if seed % 3 else (Path(planbus_packs.__file__).parent / "_starter/pack.yaml").read_text()
    wanted = deepcopy(read(text)[0])
    for _ in range(5):
        disturb(dice, wanted)
        disturb(dice, wanted)
        text = rewrite(text, wanted)
    assert read(text)[0] == wanted
    assert seed % 3 == 0 or text.startswith("# The shop's pack.\n")
