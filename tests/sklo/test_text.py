import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklo.text import decode, printable, suggestion, well_formed

LOG = "".join(f"10:00:{n % 60:02} INFO request served in {n} ms\n" for n in range(3000))


@pytest.mark.parametrize("before", ["", LOG], ids=["alone", "after a long log"])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "La connexion a échoué, problème très grave"),
        ("cp1252", "The fee is £5 a month."),
        ("cp1252", "5 €, “quoted”"),
        ("cp1250", "Chyba: přístup odepřen"),
        ("cp1251", "Ошибка входа для пользователя"),
        ("koi8-r", "Ошибка входа для пользователя"),
        ("cp932", "ユーザーのログインに失敗しました"),
        ("gb18030", "用户登录失败"),
    ],
)
def test_legacy_code_pages_are_recognised(encoding, text, before):
    assert decode(f"{before}{text}\r\n".encode(encoding)) == f"{before}{text}\r\n"


@given(st.text(st.characters(categories=["L", "N", "P", "Zs"])), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_unicode_comes_back_as_it_was(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_one_damaged_byte_doesnt_make_utf_8_a_code_page():
    assert decode("žltý kôň úpel ódy ".encode() + b"\xff") == "žltý kôň úpel ódy \ufffd"


def test_binary_data_is_no_text():
    assert decode(bytes(range(256)) * 4) is None


def test_text_is_made_safe_to_store_and_to_show():
    assert well_formed("\ud83d\ude00 \ud83d") == "😀 \ufffd"
    assert printable("\x1b[2Jok\r\n") == "\\x1b[2Jok\\r\n"


def test_a_suggestion_is_made_only_for_a_near_miss():
    assert suggestion("Read_File", ["read_file"]) == " Did you mean 'read_file'?"
    assert suggestion("zzz", ["read_file"]) == ""
