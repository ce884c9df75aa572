"""What the characters of the symbol fonts look like, since they aren't Unicode."""

_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",  # noqa: RUF001
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",  # noqa: RUF001
)
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL[0], 0x20)) | dict(enumerate(_SYMBOL[1], 0xA0)),
    "wingdings": dict(zip(b" \xfb\xfc\xfd\xfe\xa8oqx\xa7\x9fln\xe0\xdf", " ✗✓☒☑☐☐☐☒▪•●■→←", strict=True)),
    "wingdings 2": dict(zip(b" OPQRST\xa3", " ✗✓☒☑☒☒☐", strict=True)),
}


def is_symbolic(font: str) -> bool:
    return font.lower() in _FONTS


def shown(text: str, font: str) -> str:
    """A font's own codes stand as they are or from U+F000 on. One that isn't known is marked, so as not to vanish."""
    known = _FONTS.get(font.lower(), {})
    return "".join(known.get(code & 0xFF, "�") if (code := ord(one)) >> 8 in (0, 0xF0) else one for one in text)


def tick(is_ticked: bool) -> str:
    return "☒" if is_ticked else "☐"
