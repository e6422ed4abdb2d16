"""LSSVM, cross-validation and the searches: arrays in, arrays out."""
