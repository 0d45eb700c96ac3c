"""The summary of a study, its figures, and the page that shows them."""
