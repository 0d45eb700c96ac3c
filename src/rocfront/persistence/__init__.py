"""The persistence package."""
