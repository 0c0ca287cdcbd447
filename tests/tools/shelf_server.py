"""A real MCP server, made with the protocol's own SDK."""

import os

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("shelf", log_level="CRITICAL")
stock = {"tea": 3}


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def count(item: str) -> int:
    """Says how many of an item are left."""
    if item not in stock:
        raise ToolError(f"we have no {item}")
    return stock[item]


@server.tool()
def take(item: str, amount: int = 1) -> dict:
    """Takes some of an item."""
    stock[item] -= amount
    return {"left": stock[item], "variables": sorted(name for name in os.environ if name.startswith("SHELF"))}


@server.tool()
def crash() -> None:
    os._exit(1)


if __name__ == "__main__":
    server.run()
