"""From a tool's arguments to its HTTP request."""

import json
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from planbus.core.pack import Http
from planbus.errors import ToolError
from planbus.tools.requests import build_request

awkward = st.lists(st.sampled_from([*"/\\?#&=@:%.; \r\n\0{}$é", "..", "${HOME}", "{id}", "%2e", "a"]), max_size=6).map(
    "".join
)


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(awkward, awkward, awkward, awkward)
def test_no_argument_changes_the_host_the_path_or_the_set_of_headers(order, note, trace, extra):
    http = Http(url="https://shop.test/orders/{id}/scans?v=1", query={"n": "{note}"}, headers={"X-Trace": "t{trace}"})
    with suppress(ToolError):
        request = build_request(http, {"id": order, "note": note, "trace": trace, f"x{extra}": extra})
        url = urlsplit(request.url)
        _, first, own, last = url.path.split("/")
        assert (url.netloc, first, unquote(own), last, url.fragment) == ("shop.test", "orders", order, "scans", "")
        assert ".." not in order.replace("\\", "/").split("/")
        assert parse_qsl(url.query, keep_blank_values=True) == [("v", "1"), ("n", note), (f"x{extra}", extra)]
        assert request.headers == {"X-Trace": f"t{trace}".strip()}
        assert not set(trace) & set("\r\n\0")


def test_a_mapping_renames_and_nests_arguments_and_keeps_their_types():
    body = {"filter": {"roi": "{roi}"}, "page": {"size": "{size}"}, "label": "by {who}", "tags": "{tags}", "v": 2}
    request = build_request(
        Http(method="post", url="http://a.test/r", query={"startDate": "{start}", "end": "{end}"}, body=body),
        {"start": "2027-01-01", "roi": 1.5, "who": "me", "tags": ["a"], "sort": "roi"},
    )
    assert request.url == "http://a.test/r?startDate=2027-01-01&sort=roi"
    assert json.loads(request.body) == {"filter": {"roi": 1.5}, "label": "by me", "tags": ["a"], "v": 2}


def test_a_form_is_sent_as_one_and_a_list_is_repeated_or_joined():
    http = Http(method="POST", url="http://a.test", encoding="form", join={"b": ","})
    request = build_request(http, {"a": [1, 2], "b": ["x", "y"], "c": True})
    assert request.body == b"a=1&a=2&b=x%2Cy&c=true"
    assert request.headers == {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize("name", ["mode", "Mode", "owner"])
def test_an_argument_cannot_repeat_a_parameter_that_the_pack_sets(name):
    with pytest.raises(ToolError, match="cannot be set"):
        build_request(Http(url="http://a.test/?mode=safe", query={"owner": "{me}"}), {"me": "1", name: "2"})


@pytest.mark.parametrize("base", ["http://a.test/v1", "http://a.test/v1/"])
def test_a_base_url_may_end_in_a_slash(monkeypatch, base):
    monkeypatch.setenv("BASE", base)
    assert build_request(Http(url="${BASE}/orders"), {}).url == "http://a.test/v1/orders"


def test_a_variable_is_read_in_the_pack_s_text_and_never_in_an_argument(monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "secret")
    http = Http(method="POST", url="http://a.test", body={"key": "${SHOP_KEY}", "a": "{a}", "b": "is {a}"})
    sent = json.loads(build_request(http, {"a": "${SHOP_KEY}"}).body)
    assert sent == {"key": "secret", "a": "${SHOP_KEY}", "b": "is ${SHOP_KEY}"}
