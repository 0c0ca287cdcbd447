"""Requests that schemathesis makes from the OpenAPI document, valid and not."""

import os

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.support.packs import task

EXAMPLES = int(os.environ.get("EXAMPLES", "6"))


def test_no_request_gets_a_server_error_or_an_answer_outside_the_document(g):
    g.api.run(task("waiting", "job"))
    *_, turn = g.api.chat("shop", "hi")
    real = {"pack": "shop", "base": "help", "subtask_id": "echo", "name": "hub", "conversation": turn["conversation"]}
    schema = schemathesis.openapi.from_dict(g.web.get("/openapi.json").json())
    operations = [found.ok() for found in schema.get_all_operations()]
    assert len(operations) > 45
    answered = set()
    for operation in operations:
        is_chat, is_stream = "/chat/" in operation.path, operation.path.endswith("/events")
        known = real | {"task_id": turn["task_id"] if is_chat or is_stream else "waiting"}
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(case=modes[0] | modes[1], is_real=...)
        def attempt(case, is_real: bool):
            if is_real and "webhooks" not in case.path:  # or nearly every request would stop at a 404
                case.path_parameters.update({k: v for k, v in known.items() if k in case.path_parameters})  # noqa: B023
            response = case.call(base_url=g.url, headers={"Authorization": f"Bearer {g.admin}"}, timeout=60)
            case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])
            answered.update([case.operation.label] if response.status_code < 300 else [])

        attempt()
    assert len(answered) > 20
