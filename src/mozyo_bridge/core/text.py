"""Text on its way into a terminal, and text read back from one."""

import unicodedata

from mozyo_bridge.core.errors import MozyoError

MAX_BYTES = 1024 * 1024

# A control character would act as a key, so it is shown as its Unicode picture (ESC becomes ␛).
_DEFUSED: dict[int, int | None] = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\n\t"},
    **dict.fromkeys([*range(0x80, 0xA0), *range(0xD800, 0xE000)], 0xFFFD),
    0x0D: 0x0A,
    0x7F: 0x2421,
    # Agents drop these two, which would upset our count of what we typed.
    0x200B: None,
    0xFEFF: None,
}


def defuse(text: str) -> str:
    """The text with no control character left but newline and tab."""
    return text.replace("\r\n", "\n").translate(_DEFUSED)


def one_line(text: str) -> str:
    return text if text.isprintable() else defuse(text).replace("\n", " ").replace("\t", " ")


def check_size(text: str) -> None:
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        raise MozyoError("the text is larger than 1 MB; put it in a file and send the file's path")


class _Bones(dict[int, str]):
    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFD", chr(code))
        self[code] = "".join(part for part in parts if _is_bone(part))
        return self[code]


def _is_bone(char: str) -> bool:
    category = unicodedata.category(char)
    return category[0] in "LNP" or category in ("Sm", "Sc")


_BONES = _Bones()


def skeleton(text: str) -> str:
    """What survives being drawn: no white space, accents or emoji.

    Agents wrap and normalise text themselves, and tmux drops emoji it does not know, so
    text is compared with a screen only in this form.
    """
    return text.translate(_BONES)


def fold(text: str) -> str:
    """A name as it is compared: without stray spaces, letter case or full-width forms."""
    return unicodedata.normalize("NFKC", text).strip().casefold()
