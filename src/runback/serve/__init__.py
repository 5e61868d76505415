"""runback over HTTP and WebSockets, with the `serve` extra; and over MCP, with the `mcp` extra."""
