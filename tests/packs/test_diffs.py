"""Local diffs: reading them, hiding their secrets, and sifting what is found in them."""

import os
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from planbus import PlanbusError
from planbus.testing import ModelServer
from planbus_packs.code_review import diffs
from planbus_packs.code_review.comments import plain
from planbus_packs.code_review.redaction import redact
from planbus_packs.code_review.rules import match_rules
from planbus_packs.code_review.sifting import MOST_COMMENTS, sift
from tests.packs.forges import added
from tests.support.commands import planbus

quick = settings(max_examples=100, derandomize=True, deadline=None)
SECRET = "hunter2-Zq81"
NUMBERS = "".join(f"n = {n}\n" for n in range(30))


def git(folder, *arguments):
    alone = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.run(command, cwd=folder, env=alone, check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    git(folder, "init")
    before = {"old name.py": NUMBERS, "gone.py": "x = 1\n", "logo.png": "\0a", "run.sh": "true\n", "q.sql": "-- a\n"}
    after = {
        "new name.py": NUMBERS + "breakpoint()\n",
        "订单.py": f'password = "{SECRET}"\r\nbreakpoint()',
        "b/page.py": "x = 1\x0c\rstill line 1\nbreakpoint()\n",
        "logo.png": "\0b",
        "run.sh": "true\n",
        "q.sql": "++ b\n",
        "empty.py": "",
    }
    for files in (before, after):
        for name in before:
            (folder / name).unlink(missing_ok=True)
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(text.encode())
        (folder / "run.sh").chmod(0o755 if files is after else 0o644)
        git(folder, "add", "-A")
        git(folder, "commit", "-m", "A change")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD~",
        "diff HEAD~ --color=always",
        "diff HEAD~ -U0",
        "diff HEAD~ --no-prefix",
        "diff HEAD~ --binary",
        "-c diff.mnemonicPrefix=true -c core.quotePath=false diff HEAD~",
        "show --stat -p",
        "format-patch -1 --stdout",
    ],
)
def test_each_way_that_git_writes_a_diff_reads_the_same(command, repository):
    files = {file["path"]: file for file in diffs.read_diff(git(repository, *command.split()).decode())}
    assert set(files) == {"new name.py", "订单.py", "b/page.py", "logo.png", "run.sh", "q.sql", "empty.py", "gone.py"}
    assert {path: diffs.changed_lines(file)[-1] for path, file in files.items() if "diff" in file} == {
        "new name.py": ("+", 31, "breakpoint()"),
        "订单.py": ("+", 2, "breakpoint()"),
        "b/page.py": ("+", 2, "breakpoint()"),
        "q.sql": ("+", 1, "++ b"),
    }
    assert files["new name.py"]["old_path"] == "old name.py"
    assert {path: file["skipped"] for path, file in files.items() if "skipped" in file} == {"logo.png": "binary"}


@pytest.mark.parametrize(
    ("command", "remedy"),
    [("diff HEAD~ --stat", "no unified diff"), ("diff HEAD~ --word-diff", "as it is"), ("log -p", "more than once")],
)
def test_what_is_not_one_plain_diff_is_refused(command, remedy, repository):
    with pytest.raises(PlanbusError, match=remedy):
        diffs.read_diff(git(repository, *command.split()).decode())


def test_the_command_reviews_with_a_model_that_sees_no_secret(repository, tmp_path):
    (tmp_path / "saved.diff").write_text(git(repository, "diff", "HEAD~").decode(), "utf-16", newline="\r\n")
    nothing = {"conclusion": "read", "confidence": 1, "output": {"findings": []}}
    with ModelServer({"m": nothing}) as server:
        env = {"STRONG_MODEL": "m", "OPENAI_BASE_URL": server.url}
        done = planbus("review", tmp_path / "saved.diff", "--check", env=env, status=1)
    places = [line.split(": ")[0] for line in done.stdout.splitlines()]
    assert places == ["b/page.py:2", "new name.py:31", "订单.py:2", "Not read"]
    assert len(server.requests) == 9
    assert all("password = " in str(request.body) and SECRET not in str(request.body) for request in server.requests)


def test_spaces_after_a_name_are_not_part_of_it():
    (file,) = diffs.read_diff("--- a/x.py  \n+++ b/x.py  \n@@ -0,0 +1 @@\n+y\n")
    assert file["path"] == "x.py"


def test_a_query_that_is_not_sql_is_no_injection():
    file = {"path": "a.js", "diff": "+1 document.querySelector(`[id=${id}]`)\n+2 db.query(`select 1 where a = ${id}`)"}
    assert [finding["line"] for finding in match_rules(file)] == [2]


def test_the_command_reads_a_pipe_and_needs_no_model_for_the_rules():
    done = planbus("review", "--rules-only", "--check", stdin=added("a.py", "x = 1").raw())
    assert done.stdout == "No findings.\n"


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", 'DB_PASSWORD: str = "{}"'),
        ("a.py", "connect(host, password='{}')"),
        ("a.py", 'os.environ.get("API_KEY", "{}")'),
        ("a.py", 'url = "postgres://shop:{}@db/shop"'),
        ("a.py", 'requests.get(url, auth=("admin", "{}"))'),
        ("a.py", '密码 = "{}"'),
        ("a.go", "var clientSecret string = `{}`"),
        ("a.java", 'config.setPassword("{}");'),
        ("a.js", 'fetch("https://example.com/?access_token={}&page=2")'),
        ("a.json", '  "Authorization": "Bearer {}",'),
        ("a.xml", "<db.password>{}</db.password>"),
        ("a.yaml", "  password: {}"),
        ("a.md", "export SHOP_TOKEN={}"),
        ("Dockerfile", "ENV ADMIN_PASSWORD {}"),
        ("deploy.sh", "curl -u admin:{} https://example.com"),
        (".env.local", "ANYTHING={}"),
    ],
)
def test_a_secret_is_taken_out(path, line):
    (shown,) = redact(path, [line.format(SECRET)])
    assert shown.startswith(line.partition("{}")[0])
    assert not any(half in shown for half in SECRET.split("-"))


def test_a_private_key_is_taken_out_even_without_its_first_line():
    body = ["MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj", "c2hvcnQ="]
    shown = list(redact("a.txt", ["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----", "x = 1"]))
    assert shown[:3] + shown[4:] == ["«secret»", "«hidden»", "«hidden»", "x = 1"]
    assert list(redact("a.txt", body[:1])) == ["«hidden»"]


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", 'token = request.headers["Authorization"]'),
        ("a.py", "from shop.orders.refunds import calculate_partial_refund_for_order_v2"),
        ("a.java", "AbstractSingletonProxyFactoryBeanConfiguration factory;"),
        ("a.yaml", "password: ${DB_PASSWORD}"),
    ],
)
def test_code_that_only_names_a_secret_is_kept(path, line):
    assert list(redact(path, [line])) == [line]


@quick
@given(st.lists(st.text(st.characters(exclude_characters="\r\n\x1b", codec="utf-8")), min_size=1), st.integers(50, 400))
def test_parts_keep_every_line_and_its_number(lines, part_bytes):
    files = diffs.read_diff(added("a.py", *lines).raw())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(diffs, "PART_BYTES", part_bytes)
        pieces = [piece for part in diffs.into_parts(files) for piece in part]
    assert [line.number for piece in pieces for line in diffs.changed_lines(piece)] == list(range(1, len(lines) + 1))


def test_what_passes_a_size_limit_is_named():
    files = [added("vast.py", *["x" * 99] * 1001)] + [added(f"{n}.py", *["x" * 900] * 100) for n in range(4)]
    read = diffs.read_local("".join(file.raw() for file in [*files, added("small.py", "x")]))
    assert [file.get("skipped") for file in read] == ["too large", None, None, None, diffs.FULL, None]


def test_only_the_gravest_findings_get_a_comment():
    lines = [f"total = price_{n} / count" for n in range(100)]
    found = [
        {"path": "a.py", "line": 1, "code": lines[n], "message": "?", "kind": "bounds", "confidence": 0.8}
        | {"severity": "high" if n >= 50 else "medium"}
        for n in range(0, 100, 5)
    ]
    kept, dropped = sift(found, diffs.read_diff(added("a.py", *lines).raw()))
    assert [finding["line"] for finding in kept] == list(range(51, 101, 5))
    assert dropped == {f"past the first {MOST_COMMENTS}": 10}


@quick
@given(
    st.lists(st.sampled_from([*"`\\[]()<>!*_ \n#", "@all", "https://x.example", "<!--", "/merge", "a"])).map("".join)
)
def test_a_models_words_stay_words_in_a_comment(message):
    _, line, _ = MarkdownIt().parse(f"Note: {plain(message)}")
    assert {token.type for token in line.children} <= {"text", "code_inline"}
    assert not any("@" in token.content or "://" in token.content for token in line.children if token.type == "text")
