"""Figures about stored crawls."""
