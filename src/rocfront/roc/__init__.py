"""ROC space."""

from rocfront.roc.curves import area, auc, curve, front_area, hull, hull_area, partial_area

__all__ = ["area", "auc", "curve", "front_area", "hull", "hull_area", "partial_area"]
