"""The ibc package."""
