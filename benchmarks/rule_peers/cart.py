import numpy as np
from sklearn.tree import DecisionTreeClassifier

from .peer import CONDITIONS, Peer, positive_weights, sets_of_leaves


class CART(Peer):
    """scikit-learn's tree, grown best first, at ten class weights. Any set of leaves may fire."""

    def models(self, X, y):
        for weight in positive_weights(y, 2.0 ** np.arange(-1, 9)):
            yield sets_of_leaves(grow(X, y, weight, self.random_state).apply, X)


def grow(X, y, weight, random_state):
    tree = DecisionTreeClassifier(max_leaf_nodes=CONDITIONS + 1, random_state=random_state)
    return tree.fit(X, y, sample_weight=np.where(y, weight, 1.0))
