"""Checks on the real files. A new assertion is a module like these and an entry in `inspection.ASSERTIONS`.

inspection   holds one artifact to its assertions
runs         does that for a run, and keeps what it finds in the store
files        does that for any files, with no run
"""
