from mcp import Client, StdioServerParameters
from mcp.client.oauth import BearerAuth
from mcp.types import Implementation


def connect(target, mode):
    """The official client, for a `url` and its `token`, or for a `command` to spawn."""
    options = {"mode": mode, "client_info": Implementation(name="python-agent", version="1.0.0")}
    if "url" in target:
        return Client(target["url"], auth=BearerAuth(target["token"]), **options)
    return Client(StdioServerParameters(**target), **options)
