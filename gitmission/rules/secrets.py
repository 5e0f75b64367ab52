"""Tell secrets from other text, and hide them and home paths in text that will be shared."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

HIDDEN = "***"
MIN_LENGTH = 6
_SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|AUTHORIZATION|WEBHOOK|_PWD$"
    r"|(API|ACCESS|PRIVATE|SIGNING|ENCRYPTION)KEY|(^|_)(KEY|PASS|PAT|AUTH|DSN)($|_)",
    re.IGNORECASE,
)
# A name that says where a secret is, or what it is for.
_ABOUT_ONE = re.compile(
    r"^GIT_CONFIG_KEY|PUBLI(C|SHABLE)|_(FILE|PATH|DIR|NAME|TYPE|HEADER|DOMAIN|HOST|ENDPOINT)$"
    r"|(AUTH|TOKEN)_UR[IL]$",
    re.IGNORECASE,
)
# Hiding these would protect nothing, and spoil every sentence that has one.
_HARMLESS = re.compile(
    r"true|false|[\d.]{1,7}|(/[\w.@-]+){2,}/?|postgres|mariadb|rabbitmq|password|secret|example"
    r"|changeme|default|development|testing|(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?/?",
    re.IGNORECASE,
)
_PLAIN = re.compile(r".{0,7}|[A-Za-z]+|[a-z_.-]{0,13}")
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]+)["']?(?:[ \t]*[=:][ \t]*|(?<=key|ken|ord|ret) +)(?:Bearer |Basic )?"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"']*[^\s"',;]))"""
)
_KEY_START = r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
_TOKEN_START = r"gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[abprs]-|pypi-"
_IN_URL = r"(?<=://)[^\s/@:$]*:[^\s/@$][^\s/]*(?=@)|(?<=://)[\w-]{16,}(?=@)"
_SHAPES = re.compile(
    rf"{_KEY_START}[\s\S]*?(?:-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----|\Z)|{_IN_URL}"
    r"|(?<=[Bb]earer )(?=[\w.~+/-]{0,40}\d)[\w.~+/-]{16,}=*"
    r"|(?<=uthorization: [Bb]asic )[\w+/]{8,}=*"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}"
    rf"|(?<![\w-])(?:(?:{_TOKEN_START})(?:[\w-]{{20,}}|[\w-]{{4,}}(?=…|\n\[…))"
    r"|xox[abprs]-[\w-]{10,}"
    r"|[sr]k_live_\w{16,}|A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|npm_[^\W_]{36}|hf_[^\W_]{30,}"
    r"|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,})"
)
# Where `one_line` and `clip` have cut a text, perhaps in the middle of a secret.
_CUT = re.compile(r"(\n\[… \d+ characters left out …\]\n|…)")
_FRAGMENT = 4


def _is_secret_name(name: str) -> bool:
    name = re.sub(r"[.-]", "_", name)
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_ONE.search(name)


def _in_urls(text: str) -> list[str]:
    found = [login.split(":", 1) for login in re.findall(_IN_URL, text)]
    # A token is the password, or else a long user name beside a password that means nothing.
    parts = [part for login in found for part in login if part is login[-1] or len(part) >= 20]
    return [*parts, *map(unquote, parts)]


def secret_values(variables: Mapping[str, str]) -> list[str]:
    named = [value.strip() for name, value in variables.items() if _is_secret_name(name)]
    return named + _in_urls("\n".join(variables.values()))


def values_in(text: str, every: bool = False) -> list[str]:
    """Values given to secret-looking names. With `every`, all but plain words and names."""
    pairs = [(name, next(filter(None, value), "")) for name, *value in _ASSIGNMENT.findall(text)]
    found = [value for name, value in pairs if _is_secret_name(name)]
    found += _in_urls(text) + _SHAPES.findall(text)
    if every:
        lines = [value for _, value in pairs] or text.split()
        found += [value for value in lines if not _PLAIN.fullmatch(value)]
    return [value for value in found if not value.startswith("$")]


def _worth_hiding(values: Iterable[str]) -> list[str]:
    """Longest first. The long lines of a value count by themselves, as a key's do."""
    lines = {line.strip() for value in values for line in value.splitlines() if len(line) >= 20}
    kept = {v for v in {*values, *lines} if len(v) >= MIN_LENGTH and not _HARMLESS.fullmatch(v)}
    return sorted((v for v in kept if not v.startswith("-----")), key=lambda v: (-len(v), v))


def unmistakable(values: list[str]) -> list[str]:
    """Those that no source file would hold by chance, as it might `postgres` or `localhost`."""
    return [v for v in _worth_hiding(values) if len(v) >= (16 if v.isalpha() else 10)]


def wide(value: bytes) -> bytes:
    """As UTF-16 holds it. Without the outer zero, an ASCII value matches in either byte order."""
    return value.decode(errors="replace").encode("utf-16-le").removesuffix(b"\0")


def redacted(data: bytes, values: list[bytes]) -> bytes:
    for value in values:
        data = data.replace(value, HIDDEN.encode()).replace(wide(value), wide(HIDDEN.encode()))
    return data


def is_private_key(data: bytes) -> bool:
    """Whether this is a key's own file, and not source code that mentions one."""
    return re.search(rf"(?m)^{_KEY_START}\r?\n[\w+/=:, -]{{20}}".encode(), data) is not None


def _spellings(value: str) -> list[str]:
    """As programs print it: plain, in a URL, in JSON and in base64."""
    data = value.encode(errors="replace")
    encoded = base64.b64encode(data[: len(data) // 3 * 3]).decode()
    return [value, quote(data, safe=""), json.dumps(value)[1:-1], encoded]


class Mask:
    def __init__(self, values: Iterable[str] = (), paths: Mapping[str, str] | None = None) -> None:
        """`paths` maps a folder of this machine to what stands for it."""
        spelt = {one for value in _worth_hiding(list(values)) for one in _spellings(value)}
        self._values = sorted(spelt, key=lambda v: (-len(v), v))
        self._paths = [
            (path, re.compile(rf"(?<![\w.-]){re.escape(path)}(?![\w-])"), name)
            for path, name in sorted((paths or {}).items(), key=lambda p: -len(p[0]))
            if len(path) > 1
        ]

    def secrets(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, HIDDEN)
        parts = _CUT.split(_SHAPES.sub(HIDDEN, text))
        for at in range(1, len(parts), 2):
            for value in self._values:
                parts[at - 1] = _without_start_of(value, parts[at - 1])
                if parts[at] != "…":
                    parts[at + 1] = _without_start_of(value[::-1], parts[at + 1][::-1])[::-1]
        return "".join(parts)

    def __call__(self, text: str) -> str:
        text = self.secrets(text.encode(errors="replace").decode())
        for path, pattern, name in self._paths:
            if path in text:
                text = pattern.sub(name, text)
        return text


def _without_start_of(value: str, text: str) -> str:
    """Hide the first part of `value` where the text ends in it."""
    at = text.find(value[:_FRAGMENT], max(0, len(text) - len(value)))
    while at >= 0 and not value.startswith(text[at:]):
        at = text.find(value[:_FRAGMENT], at + 1)
    return text if at < 0 else text[:at] + HIDDEN
