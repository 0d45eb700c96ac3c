"""The names of the study's methods and measures."""

EVOLVED = {"L": "linear", "GP": "tree"}
POOLS = ["L", "GP", "LRS"]
CONTROL = "shuffled"
"""The name of the data set whose labels are shuffled."""

METHODS = {
    "L": "evolved linear discriminants, on their training hull",
    "L-IBC": "the same pool, fused by IBC",
    "GP": "evolved expression trees, on their training hull",
    "GP-IBC": "the same pool, fused by IBC",
    "LRS": "least-squares discriminants on random columns, on their training hull",
    "LRS-IBC": "the same pool, fused by IBC",
    "SVM-P": "RBF support vector machines whose costs and width are evolved",
}
MEASURES = ["auc", "auc_hull", "auc_stored_front", "auc_stored_hull"]
