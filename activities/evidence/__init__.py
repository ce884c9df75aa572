"""Holds an artifact's statements to the evidence, with no model and in any language.

statements   cuts a file into statements, each with its `citations`
literals     what in a statement can only have been copied, and whether a passage holds it (`moments`: times and dates)
evidence     all that the worker didn't write
matching     the statements against the evidence
"""
