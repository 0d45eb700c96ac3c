"""Saving and loading models, operating points and pools.

Start with `saving`.

- `saving` implements `rocfront.save` and `rocfront.load`: versioned JSON with a checksum. The
  content of a model is its saved state, from `rocfront.core.model.FittedModel.to_dict`. A pickle
  holds the same state, which `saving.unpickle_model` reads.
- `legacy_pickles` converts pickles of rocfront 0.1.0, which hold private objects, to that state.
- `model_input` reads a file's rows in batches by a model's schema, and `prediction` writes the
  decisions on them, for ``rocfront predict``.

`rocfront.pickling` keeps private module names out of new pickles.
"""
