import pytest

from planbus.pack.loading import PackError, load_pack
from planbus_services.hosting.processes import specs

TOOL = "tools:\n  t:\n    http:\n      "
MISTAKES = {
    "agents:\n  a:\n    feilds: [x]": "pack.yaml:4: agents.a.feilds: unknown key; did you mean 'fields'?",
    "models: {small: {model: m}}\nagents:\n  a: {model: smal}": ":4: agents.a.model: 'smal' is not in models; did you",
    "models:\n  m: {base_url: x}": ":3: models.m.model: this key is required",
    "models:\n  m: {model: m, price: {inptu: 1}}": "models.m.price.inptu: unknown key; did you mean 'input'?",
    "models:\n  m: {model: m, api_key_env: sk-123}": "give a variable's name",
    "models:\n  m: {model: ${MODEL}}": ":3: this is not valid YAML",
    "rehearsal: {}": "rehearsal",
    "name: again": ":2: this is not valid YAML: found duplicate key",
    "agents:\n  a: {call: 'nowhere:f'}": "agents.a.call: cannot load nowhere:f",
    "agents:\n  a: {call: f}": "write it as module:function",
    "tasks:\n  j: {approval: sometimes}": "tasks.j.approval: this should be 'on_write', 'always'",
    "tasks:\n  j: {deadline_seconds: 9999999}": "less than or equal to 604800",
    "tasks:\n  j:\n    playbook:\n    - {subtask_id: s, agent_type: a, objective: o}": "uses the unknown agent 'a'",
    "tasks:\n  j:\n    playbook:\n    - {subtask_id: s, depends: []}": ":5: tasks.j.playbook.0: unknown key 'depends'",
    TOOL + "url: 'http://{host}/x'": "put no {argument} in the host",
    TOOL + "url: '${BASE}{rest}'": "put no {argument} in the host",
    TOOL + "url: 'http://me:hunter2@shop/x'": "this secret would be published",
    TOOL + "{url: 'http://shop', headers: {Authorization: Bearer abc}}": "this secret would be published",
    "tools:\n  t: {call: 'json:dumps', parameters: {required: 1}}": "this is not a JSON Schema",
    "tools:\n  t: {call: 'json:dumps', fallback: t}": "only a read tool can have a fallback",
}


def load(folder, text):
    (folder / "pack.yaml").write_text(f"name: p\n{text}\n")
    return load_pack(folder)


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_is_reported_with_its_file_key_and_remedy(tmp_path, text):
    with pytest.raises(PackError) as raised:
        load(tmp_path, text)
    assert str(raised.value).startswith(str(tmp_path / "pack.yaml"))
    assert MISTAKES[text] in str(raised.value)


@pytest.mark.parametrize(("length", "warned"), [(800, 0), (801, 1)])
def test_a_long_prompt_draws_a_warning(tmp_path, length, warned):
    source = load(tmp_path, f"models: {{m: {{model: m}}}}\nagents:\n  a: {{prompt: {'x' * length}}}")
    assert sum("agents.a.prompt" in warning for warning in source.warnings) == warned


def test_up_gives_a_tools_credentials_to_its_own_agents_alone(tmp_path):
    agents = "agents: {payer: {call: 'json:dumps', tools: [t]}, reader: {call: 'json:dumps'}}\n"
    source = load(tmp_path, agents + TOOL + "{url: '${SHOP}/x', headers: {Authorization: '${PAY}'}}")
    hidden = {spec.name: spec.hidden for spec in specs([source], {})}
    assert [name for name in hidden if "PAY" not in hidden[name]] == ["agent.payer"]
    assert [name for name in hidden if "PLANBUS_KEY" not in hidden[name]] == [
        "intake",
        "orchestrator",
        "audit",
        "gateway",
    ]
