"""Neither Langfuse nor LangSmith can be run here, so our requests and the stand-ins' replies are held to their SDKs."""

import inspect
import json
import re
from datetime import datetime

import langsmith
import pydantic
from langfuse.api import LangfuseAPI, ObservationsV2Response
from langsmith._client import Langsmith
from langsmith.types import Run, RunQueryV2Params, TraceListRunsParams

from tests.support import platforms
from tests.support.platforms import KEY, WORKSPACE, looping_run
from tests.support.polling import Polling


def requests_of_a_poll(tmp_path, platform, **env):
    """Listings, a sweep, and fetches of one trace and of several, each over more than one page."""
    platform.page_size = 3
    with Polling(tmp_path, platform.env | env) as bot:
        platform.steps += looping_run(1, bot.now + 20) + looping_run(2, bot.now + 20)
        bot.poll()
        platform.steps += looping_run(3, bot.now + 20)
        bot.poll()
        assert bot.state.error is None
    return list(platform.requests)


def essentials(request, *headers):
    def plain(fields):
        return {key: plain_value(value) for key, value in (fields or {}).items()}

    def plain_value(value):
        if isinstance(value, list):
            return list(map(plain_value, value))
        return datetime.fromisoformat(value) if re.match(r"\d{4}-\d\d-\d\dT", str(value)) else value

    return (
        request.method,
        request.path,
        plain(request.query),
        plain(request.body),
        [request.headers[h] for h in headers],
    )


def test_langfuses_client_sends_the_same_requests_and_knows_every_field_of_the_replies(tmp_path):
    with platforms.Langfuse() as platform:
        get_many = LangfuseAPI(base_url=platform.url, username="public", password=KEY).observations.get_many
        kinds = {name: parameter.annotation for name, parameter in inspect.signature(get_many).parameters.items()}
        for ours in requests_of_a_poll(tmp_path, platform):
            named = {re.sub("[A-Z]", r"_\g<0>", name).lower(): ours.get(name) for name in ours.query}
            reply = get_many(**{name: pydantic.TypeAdapter(kinds[name]).validate_python(named[name]) for name in named})
            assert essentials(ours, "authorization") == essentials(platform.requests[-1], "authorization")
            assert all(f"`{group}` - " in get_many.__doc__ for group in named["fields"].split(","))
            for condition in json.loads(named.get("filter", "[]")):
                assert f"`{condition['column']}` (string)" in get_many.__doc__
                assert f'{condition["type"]}: "{condition["operator"]}"' in get_many.__doc__
            assert isinstance(reply, ObservationsV2Response)
            assert not any(part.model_extra for part in (reply, reply.meta, *reply.data))


def test_langsmiths_client_sends_the_same_requests_and_knows_every_field_of_the_replies(tmp_path):
    with platforms.LangSmith() as platform:
        client = Langsmith(base_url=platform.url, api_key=KEY, tenant_id=WORKSPACE)
        _, *requests = requests_of_a_poll(tmp_path, platform, LANGSMITH_WORKSPACE_ID=WORKSPACE)
        assert {request.method for request in requests} == {"GET", "POST"}
        for ours in requests:
            if ours.body:
                pydantic.TypeAdapter(RunQueryV2Params).validate_python(ours.body)
                page = client.runs.query_v2(**ours.body)
            else:
                query = {name: ours.get(name) for name in ours.query} | {"selects": ours.query["selects"]}
                query = pydantic.TypeAdapter(TraceListRunsParams).validate_python(query)
                page = client.traces.list_runs(ours.path.split("/")[-2], **query)
            headers = ("x-api-key", "x-tenant-id")
            assert essentials(ours, *headers) == essentials(platform.requests[-1], *headers)
            reply = platform.answer(ours)
            assert (len(page.items), page.next_cursor) == (len(reply["items"]), reply["next_cursor"])
            assert not any(Run.model_validate(run).model_extra for run in reply["items"])


def test_langsmiths_client_finds_the_project_in_the_same_way(tmp_path):
    with platforms.LangSmith() as platform:
        ours = requests_of_a_poll(tmp_path, platform)[0]
        client = langsmith.Client(f"{platform.url}/api/v1", api_key=KEY, web_url=platform.url, auto_batch_tracing=False)
        project = client.read_project(project_name="ledger")
        theirs = platform.requests[-1]
        assert ours.path == theirs.path
        assert ours.query.items() <= theirs.query.items()
        assert platform.link("id") == f"{project.url}/r/id"


def test_langsmiths_client_finds_an_agents_project_in_the_same_way(tmp_path):
    address = {"LANGSMITH_PROJECT": "", "LANGSMITH_AGENT_ID": "ledger-agent", "LANGSMITH_AGENT_ENVIRONMENT": "staging"}
    with platforms.LangSmith() as platform:
        ours = requests_of_a_poll(tmp_path, platform, **address)[0]
        client = Langsmith(base_url=platform.url, api_key=KEY)
        client.sessions.resolve(**langsmith.address.agent_address("ledger-agent", "staging"))
        assert essentials(ours, "x-api-key") == essentials(platform.requests[-1], "x-api-key")
