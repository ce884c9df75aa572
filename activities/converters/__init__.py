"""Turns a document into the lines that a person sees. The worker runs `__main__` in a process of its own.

formats     which format a file has, by its content
conversion  hands a document to its converter
office      Word, slides and their kin, by anydoc, after `mending` what it would misread
markdown    a Word file with its structure, for the checks
workbook    sheets: their look by anydoc, their values by calamine
pdf, ocr    pieces of text on a page, by PDFium and RapidOCR, which `layout` sets in lines
web, mail   HTML by markdownify, and MIME by the standard library
stored      keeps the lines, so that a document has the same ones for good
"""
