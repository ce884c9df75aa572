"""Time and memory for each format at a usual size and at ten times that: `python -m benchmarks.large_documents`.

The seconds are those of the processor, in the converter's process and with its start.
"""

import io
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from email.message import EmailMessage
from multiprocessing import get_context
from pathlib import Path

import docx
import psutil
import xlsxwriter

from activities.tools import documents
from benchmarks.measuring import fresh_home, print_machine, print_table
from tests.pages import pdf, write

SENTENCE = "The carrier delivers sealed crates to the north depot before noon, as clause {} says."


def pages(size: int) -> bytes:
    return pdf(*["".join(write(40, 800 - 18 * n, SENTENCE.format(n)) for n in range(40))] * size)


def paragraphs(size: int) -> bytes:
    document = docx.Document()
    last = document.add_paragraph()
    for number in range(size):
        last.insert_paragraph_before(SENTENCE.format(number))
    document.save(data := io.BytesIO())
    return data.getvalue()


def rows(size: int) -> bytes:
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number in range(size):
            sheet.write_row(number, 0, [f"article {number % 500}", number, number / 8, "north", number % 7])
    return data.getvalue()


def web_rows(size: int) -> bytes:
    return f"<html><table>{''.join(f'<tr><td>{n}<td>{SENTENCE.format(n)}' for n in range(size))}</table>".encode()


def messages(size: int) -> bytes:
    (mail := EmailMessage())["From"] = "eva@example.com"
    mail.set_content("\n".join(map(SENTENCE.format, range(20))))
    return (b"From eva Mon Feb  3 04:05:06 2031\n" + bytes(mail) + b"\n") * size


USUAL: dict[str, tuple[Callable[[int], bytes], int]] = {
    "PDF, pages": (pages, 20),
    "Word, paragraphs": (paragraphs, 2000),
    "workbook, rows": (rows, 5000),
    "web page, rows": (web_rows, 1000),
    "mailbox, messages": (messages, 200),
}


def converted(path: Path) -> str:
    documents.text_of(path, 300)
    for child in psutil.Process().children():
        child.kill()
        child.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    megabytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return f"{used.ru_utime + used.ru_stime:.1f} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    print_machine()
    table = []
    with fresh_home() as home, ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, (make, size) in USUAL.items():
            table.append(row := [name, f"{size:,}"])
            for times in (1, 10):
                (file := home.with_name("document")).write_bytes(make(size * times))
                row.append(pool.submit(converted, file).result())
    print_table(["format", "usual size", "at that size", "at ten times"], table)
