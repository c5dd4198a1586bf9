import subprocess
import sys

import pytest

from support.endpoint import completion, failure, tool_call
from voirdire.concurrency import run_blocking
from voirdire.errors import InputError
from voirdire.judges.kinds import load_judge
from voirdire.llm.client import ModelClient
from voirdire.llm.settings import ModelSettings


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "sk-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: sk-private\nAuthorization: sk-private")
    monkeypatch.setenv("OWN_KEY", "own-secret\n")


def test_a_server_named_in_the_judge_gets_no_openai_secret(endpoint, judged):
    assert judged().outcomes == ["pass"]
    assert "sk-private" not in str(endpoint.requests[0].headers)


def test_the_server_named_by_the_environment_gets_its_key(endpoint, judged, write, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    monkeypatch.delenv("OPENAI_CUSTOM_HEADERS")
    write("judges/mini.yaml", "kind: llm\nmodel: m")
    judged()
    assert endpoint.requests[0].headers["authorization"] == "Bearer sk-private"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1/", "sk-private"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
    ],
)
def test_which_addresses_count_as_openai(url, key):
    assert ModelSettings(model="m", base_url=url).api_key() == key


def test_a_named_key_is_sent_and_never_shown_or_stored(endpoint, judged, write, workspace):
    write("judges/mini.yaml", endpoint.judge_yaml(api_key_env="OWN_KEY"))
    judged()
    endpoint.decide = lambda request: failure(401, f"Refused {request.headers['authorization']}")
    with pytest.raises(InputError, match=r"(?s)Refused Bearer \[key\].*OWN_KEY"):
        judged(2)
    assert not any(b"own-secret" in file.read_bytes() for file in workspace.state_folder().iterdir())


def test_a_missing_key_is_named_before_any_request(endpoint, judged, write):
    write("judges/mini.yaml", endpoint.judge_yaml(api_key_env="NOT_SET_ANYWHERE"))
    with pytest.raises(InputError, match="export NOT_SET_ANYWHERE="):
        judged()
    assert not endpoint.requests


def test_azures_dated_api(endpoint, judged, write):
    url = endpoint.url.removesuffix("/v1")
    write(
        "judges/mini.yaml",
        f"kind: llm\nmodel: my judge\nbase_url: {url}/\napi_version: 2024-10-21\napi_key_env: OWN_KEY",
    )
    judged()
    (request,) = endpoint.requests
    assert request.path == "/openai/deployments/my%20judge/chat/completions?api-version=2024-10-21"
    assert request.headers["api-key"] == "own-secret"


@pytest.mark.parametrize("ending", ["/", "/chat/completions"])
def test_a_url_as_people_paste_it(endpoint, judged, write, ending):
    write("judges/mini.yaml", endpoint.judge_yaml(base_url=endpoint.url + ending))
    judged()
    assert endpoint.requests[0].path == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("base_url: 127.0.0.1:8000", "write it in full"),
        ("base_url: http://127.0.0.1:port/v1", "write it in full"),
        ("base_url: http://me:hunter2@127.0.0.1/v1", "leave out any password"),
        ("api_key_env: sk-hunter2", "never the key"),
        ("parameters: {stream: true}", "'stream' cannot be set"),
        ("prices: {input: -1, output: 1}", "greater than or equal to 0"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_line(write, workspace, line, said):
    write("judges/mini.yaml", f"kind: llm\nmodel: m\n{line}\n")
    with pytest.raises(InputError, match=f"line 3: .*{said}") as refused:
        load_judge("mini", workspace)
    assert "hunter2" not in str(refused.value)


def test_chat_keeps_tool_calls_whole_for_the_next_request(endpoint, workspace):
    call = {**tool_call("find_order", order="A1"), "extra_content": {"google": {"thought_signature": "s"}}}
    endpoint.decide = lambda request: completion(tool_calls=[call], finish_reason="tool_calls")
    tools = [{"type": "function", "function": {"name": "find_order"}}]

    async def twice():
        async with ModelClient(workspace) as models:
            settings, messages = (
                ModelSettings(model="m", base_url=endpoint.url),
                [{"role": "user", "content": "Hi"}],
            )
            return [
                (await models.chat(settings, messages, name="agent", tools=tools)).value for _ in range(2)
            ]

    assert run_blocking(twice()) == [{"role": "assistant", "content": "", "tool_calls": [call]}] * 2
    assert [request.body["tools"] for request in endpoint.requests] == [tools]


@pytest.mark.slow
def test_a_client_that_makes_no_call_loads_and_writes_nothing(tmp_path):
    script = """
import asyncio, sys
from voirdire.judges.kinds import load_judge
from voirdire.llm.client import ModelClient
from voirdire.workspace import Workspace

async def main():
    async with ModelClient(Workspace.at(".")):
        load_judge("mini", Workspace.at(".")).fingerprint

asyncio.run(main())
print(sorted({"openai", "aiohttp", "jsonschema", "genai_prices"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"
    assert not list(tmp_path.iterdir())
