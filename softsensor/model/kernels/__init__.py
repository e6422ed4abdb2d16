"""The terms that a member's kernel is the sum of.

A term is one file with three small classes, whose contracts are in `base.py`: the `Term` (its matrix and slopes), its
`SolvedTerm` (its part of a prediction) and its `TermPrior` (its gradient for the evidence). To put a new term to use,
add its prior to a structure in `training/structures.py`, and give it a stored type in the store's model format.
"""
