"""Inputs that are not read from a tag: lab values and calculated ones. `signals.inputs` puts them in their place."""
