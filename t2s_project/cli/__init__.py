"""The t2s command: one module per subcommand."""
