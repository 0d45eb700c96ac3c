"""The study: its config, data sets, stages and statistics."""
