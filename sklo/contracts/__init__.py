"""Contracts: their `registry`, the `formats` of the files that they apply to, and what is `wanted` at each place."""

SUFFIX = ".schema.json"
