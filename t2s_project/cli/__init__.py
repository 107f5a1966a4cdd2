"""The t2s command. Its subcommands only parse options and print."""
