from functools import partial

from tests.support.inline import cli, cli_json

run, tools = partial(cli, "tools", status=None), partial(cli_json, "tools", status=None)
