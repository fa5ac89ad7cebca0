"""The message catalogue: every reply and document, in Japanese and English.

Its entries are in `presets/messages/`, a file per topic, as `key.en` and `key.ja`.
"""

import os
from functools import cache

from mozyo_bridge.core.errors import MozyoError
from mozyo_bridge.core.text import fold
from mozyo_bridge.host import files, paths


def language() -> str:
    return "en" if fold(os.environ.get("MULTIAI_LANG", "")) == "en" else "ja"


def say(key: str, /, **values: object) -> str:
    return catalogue()[key][language()].format(**values)


def refusal(key: str, /, **values: object) -> MozyoError:
    return MozyoError(say(key, **values))


@cache
def catalogue() -> dict[str, dict[str, str]]:
    topics = sorted(paths.PRESETS.glob("messages/*.toml"))
    return {key: entry for path in topics for key, entry in files.read_toml(path).items()}
