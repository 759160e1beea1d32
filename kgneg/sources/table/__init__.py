"""Tables as people really have them.

delimited, workbook, frames -> grid -> layout -> missing, lists, meanings -> reader -> unify
"""
