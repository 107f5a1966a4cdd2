"""Requests: where they may go, robots.txt, turns, the address guard and rendering."""
