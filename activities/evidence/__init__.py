"""Holds an artifact's statements to the evidence, with no model and in any language.

statements   cuts a file into statements, each with its `citations` and `queries`
literals     what in a statement can only have been copied (`moments`, `quotations`), and whether a passage holds it
figures      its numbers, which may also follow from the evidence by `arithmetic` or as `durations`
sources      all that the worker didn't write: files that are no `copies` of its work, and the `results` of its calls
matching     the statements against the evidence, each as one of the `cases`
"""
