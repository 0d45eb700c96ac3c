import numpy as np
from imodels import FIGSClassifier

from .peer import CONDITIONS, Peer, positive_weights, sets_of_leaves


class FIGS(Peer):
    """imodels' sum of trees, at five class weights.

    Any threshold on its score may be chosen, or any set of leaves if it is a single tree.
    """

    def models(self, X, y):
        for weight in positive_weights(y, [1, 3, 9, 27, 81]):
            figs = _Vectorised(max_rules=CONDITIONS, random_state=self.random_state)
            figs.fit(X, y.astype(int), sample_weight=np.where(y, weight, 1.0))
            yield _model(figs, X)


class _Vectorised(FIGSClassifier):
    """The same model, sooner: imodels sends the rows down a tree one by one."""

    def _predict_tree(self, root, X):
        if root.left is None:
            return np.tile(root.value, (len(X), 1))
        left = X[:, [root.feature]] <= root.threshold
        return np.where(left, self._predict_tree(root.left, X), self._predict_tree(root.right, X))


def _model(figs, X):
    def score(rows):
        return figs.predict_proba(rows)[:, 1]

    if len(figs.trees_) == 1:
        return sets_of_leaves(score, X)
    thresholds = np.unique(score(X))
    return lambda rows: score(rows)[:, None] >= thresholds
