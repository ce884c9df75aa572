"""What is true passes and what is false is refused, with no run and no model."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from activities.checks.files import check_files
from activities.evidence.literals import Literal
from activities.evidence.results import in_results
from activities.tools import office
from sklo.config import RunConfig
from sklo.errors import RunError
from sklo.history.messages import Message, PastCall

FILES = {
    "a.log": "".join(f"2026-05-02T03:00:{n:02}Z sshd: Failed password from 192.0.2.{41 + n % 3}\n" for n in range(28))
    + "2026-05-02T03:14:55Z web2 sshd: Accepted password for deploy from 192.0.2.41\n"
    + "2026-05-02T03:20:55Z firewall: ALLOW OUT 198.51.100.7:443 bytes=52428800\n"
    + "2026-05-02T04:37:58Z raised pool_size from 20 to 65, latency 1200 ms\n",
    "sales.csv": "region,2024,2025\nnorth,1240.50,1389.36\nsouth,310,-120\neast,12,345\n",
    "brief.txt": "Angebot vom 24/09/2031\nGesamt: 4 615,20 EUR, zahlbar in 30 Tagen ab 03/10/2031.\n"
    "Er war nicht in der Lage, die Ver-\nträge zu erfüllen. Es kamen zwölf Kisten.\nMiete 38,90\n"
    "Tel. 600555014, am dritten Werktag, 2.500 kg je m²\n",
    "costs.txt": "Staff worked 1,376 hours at 14.50 an hour.\nThe rent is 4,250 a month.\n"
    "B4,120,6240.5,3480,2784,48215\n"
    "A box went from 1.60 to 1.68 euro.\nSeven claims cost 13,440 EUR.\n684,000 kWh cost 157,320 euro.\n"
    "Od 15.30 h do 17.00 h, deväť z jedenástich.\nLead: 0.002 mg/l\n"
    "| a | 86 | 20,210 |\n| b | 22 | 7,480 |\n| c | 14 | 1,345 |\n",
    "報告.txt": "売上は1億2000万円で、注文KX-4471は3月14日に発送された。\n"
    "担当者は「在庫が足りませんでした」と述べた。\n",
}
FAILED = "\n\n[^1]: `select count(*) from 'a.log' where text like '%Failed password{}%'`"
LOGIN = "192.0.2.41 logged in (a.log:29).\n\n"


@pytest.fixture
def inspect(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)

    def run(text, path="out.md", inputs=tuple(FILES), **rules):
        (tmp_path / path).write_bytes(office.made(path, text) or text.encode())
        artifact = {"path": path, **(rules or {"cites_evidence": True})}
        return check_files(RunConfig(goal="-", work_dir=str(tmp_path), inputs=inputs, artifacts=[artifact]))[0]

    return run


def messages(inspected):
    return [violation.message for violation in inspected.violations]


@pytest.mark.parametrize(
    ("form", "true", "false"),
    [
        ("In all {} bytes left (a.log:30).", "52,428,800", "52,428,900"),
        ("About {} left (a.log:30).", "52 MB", "520 MB"),
        ("Some {} left (a.log#L30).", "50 MiB", "7 minutes"),
        ("It went to port {} (a.log:30).", "443", "440"),
        ("The upload came {} later (a.log:29-30).", "6 minutes", "8 minutes"),
        ("The upload came {} later (a.log:29-30).", "00:06:00", "00:07:00"),
        ("Oprava prišla po {} (a.log:29,31).", "1 h 23 min", "1 h 32 min"),
        ("Latency was {} (a.log:31).", "1.2 seconds", "1200 seconds"),
        ("The pool grew by {} (a.log:31).", "45", "44"),
        ("It began on the {} (a.log:1).", "2nd", "3rd"),
        ("North grew by {} in 2025 (sales.csv:2).", "12%", "14%"),
        ("Together they made {} (sales.csv:2-4).", "1,562.50", "1,652.50"),
        ("East sold {} (sales.csv:4).", "345", "12,345"),
        ("South lost {} (sales.csv:3).", "120", "-310"),
        ("It costs EUR {} (brief.txt:2).", "4,615.20", "615.20"),
        ("It costs EUR {} (brief.txt:2).", "4.6 thousand", "4"),
        ("The rent is {} (brief.txt:5).", "39", "38"),
        ("It runs from {} (brief.txt:2).", "3 October 2031", "10 March 2031"),
        ("It runs from {} (brief.txt:2).", "03/10/2031", "10/03/2031"),
        ("It is due on {} (brief.txt:2).", "2031-11-02", "2031-11-12"),
        ("With the deposit that is {} (brief.txt:4-5).", "50.90", "51.90"),
        ("Call {} (brief.txt:6).", "600 55 50 14", "600 55 50 41"),
        ("It is due on the {} working day (brief.txt:6).", "3rd", "4th"),
        ("It bears {} t/m² (brief.txt:6).", "2.5", "25"),
        ("{} crates came (brief.txt:4).", "12", "13"),
        (
            'He was "{}" (brief.txt:3-4).',
            "nicht in der Lage, die Verträge zu erfüllen",
            "in der Lage, die Verträge zu kündigen",
        ),
        ('It says "{}" (a.log:29).', "Accepted password ... from 192.0.2.41", "from 192.0.2.41 ... Accepted password"),
        ('It says "{}" (a.log:29).', "password for deploy", "password for root"),
        ('That "routine visit" was on {} (a.log:29).', "web2", "web3"),
        ("The user `{}` came (a.log:29).", "deploy", "backup"),
        ("It came from {} (a.log:29).", "192.0.2.0/24", "192.0.3.0/24"),
        ("売上は{}だった\uff08報告.txt:1\uff09。", "1.2億円", "1.3億円"),
        ("注文{}は報告.txt:1にある。", "KX-4471", "KX-4417"),
        ("彼は「{}」と述べた\uff08報告.txt:2\uff09。", "在庫が足りませんでした", "在庫が十分にありました"),
        ("{} logged in.[^n] Then 198.51.100.7.[^o]\n\n[^n]: a.log:29\n[^o]: a.log:30", "192.0.2.41", "198.51.100.7"),
        ("It was {} ([line 29](a.log#L29)).", "192.0.2.41", "192.0.2.42"),
        ("192.0.2.41 came.[^{}]\n\n[^1]: a.log:29", "1", "2"),
        ("> sshd: Accepted password for {}\n>\n> — a.log:29", "deploy", "root"),
        (LOGIN + "> **Note:** all is well.\n\nSo:\n\n> Accepted password for {}", "deploy", "root"),
        (LOGIN + "```sh\nsshd -T\n```\n\n```\n29: sshd: Accepted password for {}\n```", "deploy", "root"),
        ("It says (a.log:{}):\n\n```\nsshd: Accepted password\nfirewall: ALLOW OUT\n```", "29", "1"),
        ("Le {} mai, il est entré (a.log:29).", "2", "4"),
        ("Le 2 {}, il est entré (a.log:29).", "mai", "juin"),
        ("Staff cost {} (costs.txt:1).", "19,952", "19,592"),
        ("A year's rent is {} (costs.txt:2).", "51,000", "42,500"),
        ("Spadło o {} proc. (costs.txt:3).", "20", "30"),
        ("It rose by {} cents (costs.txt:4).", "8", "9"),
        ("The mean is €{} (costs.txt:5).", "1,920", "1,290"),
        ("Each cost {} euro (costs.txt:6).", "0.23", "0.32"),
        ("Trvalo to {} minút (costs.txt:7).", "90", "80"),
        ("Rada má {} členov (costs.txt:7).", "11", "12"),
        ("Lead is at {} µg/l (costs.txt:8).", "2", "20"),
        ("That is £{} in all (costs.txt:9-11).", "29,035", "29,305"),
        ("| # | Port | |\n|---|---|---|\n| 1 | {} | a.log:30 |", "443", "22"),
        ("It was 03:14 (a.log:29). At 03:20, {} minutes later, it left.", "6", "9"),
        ("{} failed.[^1]" + FAILED.format(""), "28", "280"),
        ("{} failed 10 times.[^1]" + FAILED.format(" from 192.0.2.41"), "192.0.2.41", "192.0.2.42"),
        ('No line says "Failed password for {}".[^1]' + FAILED.format(" for root"), "root", "deploy"),
        ("{} made over 1,000.[^1]\n\n[^1]: select count(*) from 'sales.csv' where \"2025\" > 1000", "1", "4"),
    ],
)
def test_a_true_statement_passes_and_its_false_twin_does_not(inspect, form, true, false):
    assert messages(inspect(form.format(true))) == []
    assert messages(inspect(form.format(false)))


@pytest.mark.parametrize(
    "sql",
    [
        "select 5280 from 'a.log' limit 1",
        "select count(*) + 5249 from 'a.log'",
        "select '52' || '80' from 'a.log'",
        "select max(n) from (values (5280)) t(n), 'a.log'",
        "select count(*) from 'a.log' where 5280 = 5280 limit 5280",
        "select max(case when line > 0 then 5280 end) from 'a.log'",
        "select text from 'out.md'",
    ],
)
def test_a_query_is_no_evidence_for_what_it_was_given(inspect, sql):
    assert len(messages(inspect(f"{LOGIN}There were 5,280.[^1]\n\n[^1]: `{sql}`"))) == 1


def test_another_statement_s_count_is_no_excuse(inspect):
    text = "It has 310 in the south.[^2] So 310 failed.[^1]" + FAILED.format("")
    text += """\n[^2]: `select "2024" from 'sales.csv' where region = 'south'`"""
    assert [found.statement for found in inspect(text).violations] == ["So 310 failed.[^1]"]


PIECES = [*'019-:.,/%"`>|#[]() \n', "\n\n", "```", "[^1]", "[^1]: ", " h ", " May ", " days", "万", "00", "9" * 40]
PIECES += [" (a.log:29-31)", " (sales.csv:2-4)", " (brief.txt:2)", "2031-10-03", "10.0.0.0/8", "](a.log#L2)"]


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_gets_a_verdict_on_its_own_lines(inspect, pieces):
    text = "".join(pieces)
    assert all(1 <= (found.line or 1) <= text.count("\n") + 1 for found in inspect(text, grounded=True).violations)


def test_each_number_is_recorded_with_its_source(inspect):
    text = "28 failed,[^1] and the pool grew by 45 to 65 (a.log:31)." + FAILED.format("")
    [statement] = inspect(text).statements
    assert [(n.written, n.how, n.source[:8]) for n in statement.numbers] == [
        ("28", "computed", "select c"),
        ("45", "derived", "65 - 20"),
        ("65", "copied", "a.log:31"),
    ]
    assert statement.queries[0].rows == (("28",),)


def test_a_number_from_nowhere_is_listed_where_nothing_refuses_it(inspect):
    inspected = inspect("The pool is 65, and 9,871 wait.", may_preexist=True)
    assert (messages(inspected), [found.value for found in inspected.unsupported]) == ([], ["9,871"])


@pytest.mark.parametrize(("value", "passes"), [("4615.2", True), ("4615", False), ("38", False), ("120", False)])
def test_a_value_stands_whole_and_with_its_sign(inspect, value, passes):
    text = f'[{{"rank": 1, "total": {value}}}, {{"rank": 2, "total": -120}}]'
    assert (not messages(inspect(text, "out.json", inputs=["brief.txt", "sales.csv"], grounded=True))) is passes


def test_advice_may_name_anything_but_not_cite_nothing(inspect):
    text = LOGIN + "## 2. Next\n\n### Soon\n\nUse ed25519 within 90 days{}.\n\n## Also\n\n{}"
    rules = {"grounded": True, "advice": ["Next"]}
    assert not messages(inspect(text.format("", "Nothing."), **rules))
    assert messages(inspect(text.format(" (a.log:99999)", "Nothing."), **rules))
    assert messages(inspect(text.format("", "It was ed25519."), **rules))


@pytest.mark.parametrize("name", ["out.md.bak", "out (1).md", "scratch.txt"])
def test_a_copy_of_the_report_is_no_evidence_for_it(inspect, tmp_path, name):
    (tmp_path / name).write_text(text := "Someone at 203.0.113.9 logged in.\n")
    assert messages(inspect(text, inputs=[], grounded=True))
    assert not messages(inspect(text, inputs=[name], grounded=True))


@pytest.mark.parametrize(
    ("command", "proves"),
    [("md5sum a.txt", True), ("echo 9f3c2ab71e", False), ("cut -c1-99 out.md", False), ("grep -oh '9f.*' *.md", False)],
)
def test_a_command_can_prove_what_the_model_had_already_written(command, proves):
    write = PastCall(id="1", name="write_file", arguments={"path": "out.md", "content": "It is 9f3c2ab71e."})
    transcript = [
        Message(role="assistant", content="", calls=(write,)),
        Message(
            role="assistant", content="", calls=(PastCall(id="2", name="run_command", arguments={"command": command}),)
        ),
        Message(role="tool", content="9f3c2ab71e", call_id="2"),
    ]
    assert any(in_results({Literal("9f3c2ab71e", "code")}, transcript, ["out.md"], lambda _: False)) is proves


def test_a_word_file_is_held_like_the_markdown_that_it_was_made_of(inspect):
    text = (
        "## Facts\n\n28 failed.[^1] See [it](a.log#L29).\n\n| Port | Where |\n|---|---|\n| 22 | a.log:30 |\n\n"
        "> Accepted password for root\n\n```\nALLOW OUT\nDENY OUT\n```" + FAILED.format("")
    )
    refused = inspect(text, "out.docx", cites_evidence=True, sections=["Facts"]).violations
    assert [found.statement for found in refused] == ["| 22 | a.log:30 |", "Accepted password for root", "DENY OUT"]


def test_a_workbook_is_held_to_the_evidence_in_every_sheet(inspect):
    text = '{"One": [{"from": "192.0.2.41"}], "Two": [{"bytes": 52428801}]}'
    assert [found.pointer for found in inspect(text, "out.xlsx", grounded=True).violations] == ["/Two/0/bytes"]


@pytest.mark.parametrize("path", ["out.xlsx", "out.docx", "out.pdf"])
def test_text_is_no_document(tmp_path, path):
    (tmp_path / path).write_text("region,total,and,more\n")
    [inspected] = check_files(RunConfig(goal="-", work_dir=str(tmp_path), artifacts=[path]))
    assert [violation.assertion for violation in inspected.violations] == ["opens"]


@pytest.mark.parametrize(
    ("path", "rule"), [("a.png", {"grounded": True}), ("a.csv", {"sections": ["A"]}), ("a.docx", {"contract": "a"})]
)
def test_an_assertion_that_cannot_apply_is_an_error(tmp_path, path, rule):
    with pytest.raises(RunError, match="can't be held to"):
        check_files(RunConfig(goal="-", work_dir=str(tmp_path), artifacts=[{"path": path, **rule}]))
