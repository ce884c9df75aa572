"""SQL over files.

`statement` finds the files that a query names, `sources` makes a table of each with the help of `layout` and
`cells`, and `engine` runs the query. `activities.tools.tables` is the way in.
"""
