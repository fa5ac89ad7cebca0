"""Seeded text, about a quarter of it Japanese."""

import random

ENGLISH = """the a of to in after before when because unless parser cache login booking invoice retry timeout
schema branch fixture queue index token header migration fails returns drops keeps checks rewrites twice
empty stale slow nested `config.toml` src/app/models.py --verbose $HOME 404 v2.3.1 (again) "quoted" 50%"""
JAPANESE = """予約の 請求書を 確認した。 重複が 設定ファイル 失敗する 取り消し、 テストは 修正済み 次の作業
ログイン画面 ｶﾀｶﾅ 「保留」 ✅"""
WORDS = ENGLISH.split() + JAPANESE.split() * 2


class Prose(random.Random):
    def line(self, characters=80):
        return " ".join(self.choices(WORDS, k=characters // 3))[:characters].rstrip().lstrip("-")

    def text(self, characters):
        lines = (self.line(self.randint(20, 300)) for _ in range(characters // 100 + 3))
        return "\n".join(lines)[:characters].rstrip()

    def code(self, lines):
        return "".join(f"value_{self.getrandbits(24):x} = {self.line(40)!r}\n" for _ in range(lines))
