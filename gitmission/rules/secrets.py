"""Hide secrets and home paths in text that will be shared."""

import re
from collections.abc import Iterable, Mapping

HIDDEN = "***"
MIN_LENGTH = 6
_SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|DSN)($|_)",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r"true|false|[\d.]{1,7}|(/[\w.@-]+){2,}/?", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]+)["']?(?:[ \t]*[=:][ \t]*|(?<=key|ken|ord|ret) +)"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s,]+))"""
)
_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)"
    r"|(?<=://)[^\s/@:$]*:[^\s/@$][^\s/@]*(?=@)|(?<=://)[\w-]{16,}(?=@)"
    r"|(?<![\w-])(?:gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|sk-[\w-]{20,}"
    r"|[sr]k_live_\w{16,}|xox[abprs]-[\w-]{10,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|npm_[^\W_]{36}"
    r"|pypi-[\w-]{50,}|hf_[^\W_]{30,}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})"
)


def secret_values(variables: Mapping[str, str]) -> list[str]:
    return [value for name, value in variables.items() if _SECRET_NAME.search(name)]


def values_in(text: str, every: bool = False) -> list[str]:
    """Values given to secret-looking names. With `every`, all that are no plain word."""
    pairs = [(name, next(filter(None, value), "")) for name, *value in _ASSIGNMENT.findall(text)]
    found = [value for name, value in pairs if _SECRET_NAME.search(name.replace("-", "_"))]
    if every:
        lines = [value for _, value in pairs] or text.split()
        found += [value for value in lines if len(value) >= 8 and not value.isalpha()]
    return [value for value in found if not value.startswith("$")]


class Mask:
    def __init__(self, values: Iterable[str] = (), paths: Mapping[str, str] | None = None) -> None:
        """`paths` maps a folder of this machine to what stands for it."""
        kept = {v for v in values if len(v) >= MIN_LENGTH and not _HARMLESS.fullmatch(v)}
        self._values = sorted(kept, key=len, reverse=True)
        self._paths = [
            (path, re.compile(rf"(?<![\w.-]){re.escape(path)}(?![\w-])"), name)
            for path, name in sorted((paths or {}).items(), key=lambda p: -len(p[0]))
            if len(path) > 1
        ]

    def secrets(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, HIDDEN)
        return _SHAPES.sub(HIDDEN, text)

    def __call__(self, text: str) -> str:
        text = self.secrets(text.encode(errors="replace").decode())
        for path, pattern, name in self._paths:
            if path in text:
                text = pattern.sub(name, text)
        return text
