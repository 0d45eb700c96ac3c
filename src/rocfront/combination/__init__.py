"""Boolean combination of scores in ROC space."""
