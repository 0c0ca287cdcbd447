"""Tools from OpenAPI documents."""

import json
from typing import Annotated

import pytest
from fastapi import FastAPI, Header
from pydantic import BaseModel

from planbus.environment import addresses, credentials
from planbus.errors import PlanbusError
from planbus.pack.loading import load_pack
from planbus.tools.importing import read_definitions
from tests.support.backend import backend
from tests.tools.commands import run, tools

SHOP = """\
openapi: 3.0.3
info: {title: Pet shop}
servers: [{url: "https://{zone}.shop.test/v1/", variables: {zone: {default: eu}}}]
security: [{key: []}]
paths:
  /pets/{id}:
    parameters: [{$ref: "#/components/parameters/Id"}]
    get:
      operationId: pets/get
      summary: Reads a pet.
      parameters:
        - {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: filter, in: query, style: deepObject,
           schema: {properties: {born: {type: string, example: 2020-01-01}}}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: Host, in: header, schema: {type: string}}
    put:
      security: [{token: []}]
      requestBody: {content: {application/json: {schema: {$ref: "parts/pet.yaml#/Pet"}}}}
  /photos:
    post: {operationId: upload, requestBody: {content: {image/png: {}}}}
    get: {operationId: broken, parameters: [{$ref: "#/nowhere"}]}
    delete: {operationId: outside, parameters: [{$ref: "../secret.yaml"}]}
components:
  parameters: {Id: {name: id, in: path, schema: {type: integer}}}
  securitySchemes: {key: {type: apiKey, in: query, name: api_key}, token: {type: http, scheme: bearer}}
"""
PARTS = """\
Named: {required: [name, made], properties: {name: {type: string}, made: {type: string, readOnly: true}}}
Pet:
  allOf:
    - $ref: "#/Named"
    - {type: object, properties: {id: {type: string, nullable: true}, mother: {$ref: "#/Pet"}}}
"""
PACK = "name: pets  # ours\n\nagents:\n  keeper: {model: m}   # the only one\nmodels: {m: {model: m}}\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "api/parts").mkdir(parents=True)
    (tmp_path / "api/shop.yaml").write_text(SHOP, "utf-8-sig", newline="\r\n")
    (tmp_path / "api/parts/pet.yaml").write_text(PARTS)
    (tmp_path / "secret.yaml").write_text("{name: secret, in: query}")
    (tmp_path / "pack.yaml").write_text(PACK)
    return tmp_path


def test_imported_operations_send_the_requests_that_the_document_describes(folder, monkeypatch):
    said = run("import", folder, folder / "api/shop.yaml", "--agent", "keeper").stderr
    assert all(f"left out {name}" in said for name in ("upload: its body is image/png", "broken", "outside"))
    pack = load_pack(folder).pack
    assert {name: pack.tools[name].effect for name in pack.agents["keeper"].tools} == {
        "pets_get": "read",
        "put_pets_id": "write",
    }
    assert pack.tools["pets_get"].http.url == "${PET_SHOP_TOOLS_URL:-https://eu.shop.test/v1}/pets/{id}"
    assert pack.tools["put_pets_id"].parameters["required"] == ["id", "name"]
    with backend() as shop:
        for name, value in {"URL": shop.url, "API_KEY": "k1", "TOKEN": "t1"}.items():
            monkeypatch.setenv(f"PET_SHOP_TOOLS_{name}", value)
        tools("call", folder, "pets_get", "id=7", 'tags=["a","b"]', "filter_born=2020", "X-Trace=x")
        tools("call", folder, "put_pets_id", '{"id": 7, "id_": "own", "name": "Rex"}', "--write")
    read, written = shop.seen
    assert (read.path, read.headers["X-Trace"]) == ("/pets/7?tags=a%2Cb&filter%5Bborn%5D=2020&api_key=k1", "x")
    assert (written.method, written.path, written.body) == ("PUT", "/pets/7", {"name": "Rex", "id": "own"})
    assert written.headers["Authorization"] == "Bearer t1"


def test_an_import_again_keeps_comments_and_what_the_pack_added(folder):
    file, document = folder / "pack.yaml", folder / "api/shop.yaml"
    tools("import", folder, document, "--only", "pets_*")
    file.write_text(file.read_text().replace("    effect: read", "    extension: Ours.  # mine\n    effect: read"))
    document.write_text(SHOP.replace("Reads a pet.", "Gives a pet."))
    statuses = [[row["status"] for row in tools("import", folder, document, *more)] for more in ((), ("--replace",))]
    assert statuses == [["kept", "added"], ["updated", "unchanged"]]
    tool = load_pack(folder).pack.tools["pets_get"]
    assert (tool.description, tool.extension) == ("Gives a pet.", "Ours.")
    assert file.read_text().startswith(PACK)
    assert "# mine" in file.read_text()


def test_an_import_that_would_publish_a_secret_changes_nothing(folder):
    with pytest.raises(PlanbusError, match="would be published"):
        run("import", folder, folder / "api/shop.yaml", "--header", "Authorization: Bearer abc")
    assert [file.read_text() for file in folder.glob("pack*")] == [PACK]


class Line(BaseModel):
    sku: str
    parts: list["Line"] = []


def test_a_served_document_is_imported_from_its_url_and_called_at_that_server(folder):
    app = FastAPI(title="Orders")

    @app.post("/orders/{order}/lines", operation_id="add_lines")
    def add(order: str, lines: list[Line], idempotency_key: Annotated[str, Header()], rush: bool | None = None): ...

    with backend(lambda seen: app.openapi()) as shop:
        (row,) = tools("import", folder, f"{shop.url}/openapi.json")
        bad, good = (
            tools("call", folder, "add_lines", "order=1", body, "--write")[0]
            for body in ("body=[{}]", 'body=[{"sku":"a"}]')
        )
    assert (row["tool"]["idempotent"], bad["error"], good["ok"]) == (True, 'body.0: "sku" is a required property', True)
    assert (shop.seen[-1].path, shop.seen[-1].body) == ("/orders/1/lines", [{"sku": "a"}])


def test_swagger_2_is_read_too():
    parameters = [{"name": "ids", "in": "query", "type": "array"}, {"name": "note", "in": "formData", "type": "string"}]
    document = {
        "swagger": "2.0",
        "host": "a.test",
        "basePath": "/v2",
        "paths": {"/n": {"post": {"parameters": parameters}}},
    }
    assert read_definitions(json.dumps(document)).tools["post_n"]["http"] == {
        "method": "POST",
        "url": "${TOOLS_URL:-https://a.test/v2}/n",
        "query": {"ids": "{ids}"},
        "body": {"note": "{note}"},
        "join": {"ids": ","},
        "encoding": "form",
    }


def test_a_document_cannot_make_a_tool_read_another_variable(folder):
    body = {"content": {"${HOME}+json": {"schema": {"properties": {"${HOME}": {}}}}}}
    operation = {"requestBody": body, "parameters": [{"name": "${HOME}", "in": "query"}]}
    document = {
        "openapi": "3.1.0",
        "servers": [{"url": "http://a.test/${HOME}"}],
        "paths": {"/${HOME}": {"post": operation}},
    }
    (folder / "odd.json").write_text(json.dumps(document))
    tools("import", folder, folder / "odd.json")
    (tool,) = load_pack(folder).pack.tools.values()
    assert addresses(tool) | credentials(tool) == {"TOOLS_URL"}


def test_a_schema_in_which_everything_refers_to_everything_stays_small():
    schemas = {f"S{n}": {"properties": {f"p{m}": {"$ref": f"#/s/S{m}"} for m in range(12)}} for n in range(12)}
    body = {"content": {"application/json": {"schema": {"$ref": "#/s/S0"}}}}
    document = {"openapi": "3.1.0", "s": schemas, "paths": {"/a": {"post": {"requestBody": body}}}}
    assert 1000 < len(json.dumps(read_definitions(json.dumps(document)).tools["post_a"])) < 20_000


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "holds no tool"),
        ("<html>Swagger UI</html>", "neither an OpenAPI document"),
        ("openapi: 3.0.0\npaths: {", "line 2: this is neither JSON nor YAML"),
        ('{"name": "a"}\n{"name": ', "line 2: not valid JSON"),
        ("openapi: 3.0.0", "no `paths`"),
    ],
)
def test_a_file_that_holds_no_tools_says_why(text, problem):
    with pytest.raises(PlanbusError, match=problem):
        read_definitions(text)
