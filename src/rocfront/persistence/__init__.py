"""Saving and loading models, operating points and pools. Start with `saving`.

A fitted model's *saved state* is the plain data from `FittedModel.to_dict`. A JSON file and a
pickle hold the same state, with its format version.

=============  ===============================================================================
`saving`       `rocfront.save` and `rocfront.load`: versioned JSON with a checksum
`pickles`      The functions that pickles call, and the module names of earlier releases
`migration`    From the saved state of an earlier format to that of the current one
`raw_pickles`  From the first release's pickles, which hold private objects, to saved state
=============  ===============================================================================

No module outside this package knows of an earlier format.
"""
