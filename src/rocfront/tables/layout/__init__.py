"""The layout package."""
