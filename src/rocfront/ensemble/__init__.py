"""The ensemble package."""
