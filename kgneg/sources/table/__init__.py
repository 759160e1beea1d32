"""Tables as people really have them.

From a file to cells: delimited, workbook, database, records, results or frames -> grid -> header,
layout. An edge table goes on to `edges`.

From cells to one table's values: reader, with missing, lists and meanings.

From tables to facts: unify, with `possible` for what else a cell may mean.
"""
