"""What can be done with a data folder. The web page, the JSON API and the MCP server call it."""
