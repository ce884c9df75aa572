from email.message import EmailMessage

import pytest

from tests.pages import SAMPLES


@pytest.fixture
def mail():
    message = EmailMessage()
    message["Received"], message["From"], message["Subject"] = "from relay", "eva@example.com", "Objednávka č. 7"
    return message


def test_mail_is_decoded_with_its_attached_documents(read, mail):
    mail.set_content("<style>p {}</style><p>Pošlite <b>3</b> kusy.</p>", "html", "iso-8859-2", cte="base64")
    for name in ("invoice.pdf", "locked.pdf"):
        mail.add_attachment((SAMPLES / name).read_bytes(), "application", "octet-stream", filename=name)
    shown = [
        *("From: eva@example.com", "Subject: Objednávka č. 7", "", "Pošlite 3 kusy.", "[attachment invoice.pdf]"),
        *("[page 1]", "Invoice 2031-17", "Total: £1,250.50", "[page 2 is blank]", "[page 3]", "Pay by 3 May 2031."),
        "[attachment locked.pdf is not shown: it is encrypted. Save a copy without the password.]",
        *("[other headers]", "Received: from relay"),
    ]
    assert read(bytes(mail).replace(b"\n", b"\r\n")) == shown
    box = (b"From eva Mon Feb  3 04:05:06 2031\n" + bytes(mail) + b"\n") * 2
    assert read(box) == ["[message 1]", *shown, "[message 2]", *shown]


@pytest.mark.parametrize(("plain", "html"), [("", "<p>Come at six.</p>"), ("Come at six.", "<img src=a>")])
def test_the_version_that_says_something_is_shown(read, mail, plain, html):
    mail.set_content(plain)
    mail.add_alternative(html, "html")
    assert read(bytes(mail))[3] == "Come at six."


@pytest.mark.parametrize(("label", "real", "text"), [("us-ascii", "utf-8", "5 €"), ("gb2312", "gbk", "朱镕基")])
def test_a_charset_that_is_too_narrow_is_widened(read, mail, label, real, text):
    mail.set_content(text.encode(real), "text", "plain", params={"charset": label})
    assert read(bytes(mail))[3] == text


def test_a_web_page_reads_as_a_browser_shows_it(read):
    prices = "<tr><th>Room<th>Day<th>Fee<tr><td rowspan=2>Hall<td>Mon<td><s>90</s>75<tr><td>Tue<td><p>1<p>2"
    page = f"""<!DOCTYPE html><meta charset=windows-1250><title>Ceník</title><script>x</script>
        <table><tr><td><h2>Rooms</h2><td><table>{prices}<tr><td colspan=2>All<td>10<sup>3</sup></table></table>
        <p style="display: none">unseen<p><input type=checkbox checked>Paid, see <a href="terms.html">terms</a>"""
    assert read(page.encode("cp1250")) == [
        *("Ceník", "## Rooms", "Room | Day | Fee", "Hall | Mon | ~~90~~75", "Hall | Tue | 1 2", "All | | 10^3"),
        "☒ Paid, see [terms](terms.html)",
    ]
