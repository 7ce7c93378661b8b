"""The team service and the MCP server. Each needs an extra, and is imported only by its command."""
