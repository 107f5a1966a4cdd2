"""Clustered feeds, written from a store."""
