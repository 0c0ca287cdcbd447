"""Every way of altering an export is caught, and its place is named.

Most alterations get a new, valid seal, as if the source had been altered before the export. So the records alone must
give them away.
"""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from planbus.core.codec import decode, encode
from planbus.signing import Signer
from tests.audit.exports import SIGNER, differences, problems, records, rewritten, verdict, with_new_trailer

many = settings(max_examples=40)
choices = st.data()


def pick(draw, values):
    return draw.draw(st.sampled_from(list(values)))


def at_source(lines):
    return problems(with_new_trailer(lines, SIGNER))


def test_an_untouched_export_verifies_and_replays(lines):
    assert (problems(lines), differences(lines)) == ([], [])
    assert problems([line + b"\r\n" for line in lines]) == []
    assert (verdict(lines).tasks, verdict(lines).open_tasks) == (13, 3)


@settings(max_examples=150)
@given(draw=choices)
def test_any_changed_byte_is_found_on_its_line(lines, draw):
    index = pick(draw, range(1, len(lines) - 1))
    line = bytearray(lines[index])
    line[pick(draw, range(len(line)))] ^= pick(draw, [1, 2, 4, 32, 128])
    assert at_source([*lines[:index], bytes(line), *lines[index + 1 :]])[0].line == index + 1


@many
@given(draw=choices, signer=st.sampled_from([None, Signer("a forger's key")]))
def test_a_change_is_found_even_with_the_whole_chain_hashed_again(lines, draw, signer):
    record = pick(draw, records(lines).values())
    found = problems(rewritten(lines, record["task_id"], lambda story: story[record["seq"]].update(at=1), signer))
    assert {(p.problem, p.task_id) for p in found} == {("signature", record["task_id"])}


@many
@given(draw=choices)
def test_a_missing_record_is_named_by_its_offset(lines, draw):
    index, record = pick(draw, list(records(lines).items())[:-1])
    found = at_source([*lines[:index], *lines[index + 1 :]])
    assert any(
        (p.problem, p.line) == ("missing", index + 1) and f"offset {record['offset']} " in p.detail for p in found
    )


@many
@given(draw=choices)
def test_a_reordered_record_is_found(lines, draw):
    source, target = pick(draw, records(lines)), pick(draw, records(lines))
    assume(source != target)
    moved = list(lines)
    moved.insert(target, moved.pop(source))
    assert "reordered" in {p.problem for p in at_source(moved)}


@many
@given(draw=choices)
def test_a_copied_record_is_found(lines, draw):
    source, target = pick(draw, records(lines)), pick(draw, records(lines))
    found = at_source([*lines[:target], lines[source], *lines[target:]])
    assert {"added", "reordered"} & {p.problem for p in found}


@many
@given(draw=choices)
def test_an_invented_record_is_found_though_its_hashes_are_right(lines, draw):
    index, record = pick(draw, list(records(lines).items())[:-1])
    grown = [*lines[: index + 1], lines[index], *lines[index + 1 :]]

    def invent(story):
        story[record["seq"] + 1].pop("signature", None)
        for seq, later in enumerate(story):
            later["seq"] = seq

    found = problems(rewritten(grown, record["task_id"], invent))
    assert found[0].task_id == record["task_id"]


@many
@given(draw=choices)
def test_a_cut_off_end_is_found(lines, draw):
    whole = b"\n".join(lines)
    kept = whole[: pick(draw, range(1, len(whole)))].split(b"\n")
    assert problems(kept)[-1].problem == "cut_off"


@many
@given(draw=choices)
def test_a_whole_missing_task_is_found(lines, draw):
    gone = records(lines, pick(draw, records(lines).values())["task_id"])
    found = at_source([line for index, line in enumerate(lines) if index not in gone])
    assert {p.problem for p in found} == {"missing"}


@many
@given(draw=choices, trailer=st.sampled_from(["kept", "bare", "forged"]))
def test_no_header_or_trailer_covers_for_a_removal(lines, draw, trailer):
    """The header is made to claim a selection, which need not be complete, and the tail goes too."""
    gone = records(lines, pick(draw, records(lines).values())["task_id"])
    header = encode(decode(lines[0]) | {"selection": {"since": 0}})
    altered = [
        header,
        *(lines[index] for index in range(1, pick(draw, records(lines))) if index not in gone),
        lines[-1],
    ]
    if trailer != "kept":
        altered = with_new_trailer(altered, Signer("a forger's key") if trailer == "forged" else None)
    for options in ({}, {"digest": decode(lines[-1])["digest"]}):
        assert [p.line for p in problems(altered, **options)] == [len(altered)]


@many
@given(draw=choices, index=st.sampled_from([0, -1]))
def test_any_changed_byte_of_the_header_or_trailer_is_found(lines, draw, index):
    altered, line = list(lines), bytearray(lines[index])
    line[pick(draw, range(len(b'{"export":1'), len(line)))] ^= pick(draw, [1, 2, 32])
    altered[index] = bytes(line)
    assert problems(altered)


@pytest.mark.parametrize(
    ("alter", "kind"),
    [
        (lambda line: line[: line.rindex(b',"signature"')] + b"}", "signature"),
        (lambda line: line[:-1] + b',"state":"FAILED"}', "changed"),
    ],
)
def test_what_follows_the_hash_cannot_be_altered_either(lines, alter, kind):
    index = max(records(lines, "approved"))
    found = at_source([*lines[:index], alter(lines[index]), *lines[index + 1 :]])
    assert [(p.problem, p.line, p.task_id) for p in found] == [(kind, index + 1, "approved")]


def test_a_missing_header_or_revision_and_lines_after_the_trailer_are_found(lines):
    assert at_source(lines[1:])[0].detail.startswith("an export starts with a header")
    assert "lacks revision" in at_source([lines[0], *lines[2:]])[0].detail
    assert [p.problem for p in problems([*lines, lines[2]])] == ["added"]


def test_it_says_what_it_cannot_prove(lines):
    cut = with_new_trailer([*lines[: max(records(lines))], lines[-1]])
    unsealed, sealed = verdict(cut, unsealed=True), verdict(lines)
    assert unsealed.verified
    assert "nothing was cut from its end" in unsealed.cannot_prove[0]
    assert any("no signature follows yet" in limit for limit in unsealed.cannot_prove)
    assert "latest decisions" in sealed.cannot_prove[0]
    assert len(sealed.cannot_prove) == 2
