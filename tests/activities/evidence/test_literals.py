import pytest
from hypothesis import given
from hypothesis import strategies as st

from activities.evidence.literals import Passage, literals, missing


def lacking(statement, evidence):
    return [literal.written for literal in missing(statement, [Passage(evidence)])]


@pytest.mark.parametrize(
    ("statement", "evidence"),
    [
        ("at 02:14 on 14 March 2026", "2026-03-14T02:14:03Z"),
        ("o 2:14, 14. 3. 2026", "2026-03-14T02:14:03+01:00"),
        ("am 14. März um 14:30 Uhr", "[14/Mar/2026:14:30:59 +0000]"),
        ("on March 14, 2026 at 2:30 pm", "Mar 14 14:30:07 host"),
        ("2026-04-03", "splatnosť 3. apríla 2026"),
        ("2026-04-03", "4/3/2026"),
        ("2026-07-14", "from 14 to 23 July"),
        ("at 14:00", "um 14 Uhr"),
        ("from 10.0.0.4:22.", "src=10.0.0.4 dpt=22"),
        ("the key in authorized_keys", "tee -a /root/.ssh/authorized_keys"),
        ("commit 9f3c2ab", "commit=9f3c2ab71e"),
        ("release v2.7.0", "## 2.7.0"),
        ("plate KT204RB", "KT 204 RB"),
        ("the CHG-22-related work", "# chg-22: temporary"),
        ("订单KX-4471已发货", "您的订单KX-4471已于今日发出"),
        ("請求書ＩＮＶ-204を確認", "番号はINV-204です"),
        ("3月14日の14時30分", "2026-03-14 14:30"),
        ("within 192.0.2.0/24", "from 192.0.2.41"),
        ("at 04:14 CET", "03:14:55Z"),
        ("on 14 March, 47 times", "backups/2026-03-14/db"),
        ('it said: "Disk is full"', "error: disk is full!"),
        ("write to Ops@Example.com.", "<ops@example.com>"),
    ],
)
def test_a_literal_stands_in_its_ordinary_spellings(statement, evidence):
    assert literals(statement) and lacking(statement, evidence) == []


@pytest.mark.parametrize(
    ("literal", "evidence"),
    [
        ("02:41", "2026-03-14T02:14:03Z"),
        ("02:14:30", "2026-03-14T02:14:03Z"),
        ("14 April 2026", "2026-03-14"),
        ("3. 4. 2026", "2026-03-04"),
        ("2025-03-14", "14 March 2026"),
        ("10.0.0.4", "10.0.0.40"),
        ("INV-204", "INV-2041"),
        ("5.2.1", "15.2.1 and 5.21"),
        ("/etc/shop/app.conf", "/etc/shop/db.conf"),
        ("svc_deploy", "svc_backup"),
        ("ops@example.org", "ops@example.com"),
    ],
)
def test_a_near_miss_is_missed(literal, evidence):
    assert lacking(f"It was {literal}, they say.", evidence) == [literal]


@pytest.mark.parametrize(
    "text",
    [
        "About 52MB, or 52,428,800 bytes, or 1 250,50 € and 1.250.000 more.",
        "A 24-hour, 24/7, read/write and/or 3rd-party service, e.g. at 5 km/h, z. B. s.r.o.",
        'The so-called "vendor" made 3 out of 4 tries in mid-2026 over IPv4.',
    ],
)
def test_amounts_and_ordinary_words_are_no_literals(text):
    assert literals(text) == []


@given(st.lists(st.sampled_from([*'019aZ.:-/_@ ,"č', " 10.0.0.4 ", " 2026-03-14 ", " 02:14 ", " May "]), max_size=12))
def test_a_text_holds_its_own_literals(pieces):
    assert lacking(text := "".join(pieces), text) == []
