"""Tell a command from prose, where a file mixes the two. In doubt, it is prose."""

import re

_TOOLS = """
bash bazel biome black bun bundle bunx cargo cmake composer ctest curl dart deno diff docker dotnet
eslint flake8 flutter git golangci-lint gradle grep hatch java jest jq mix mvn mypy node nox npm npx
php playwright pnpm poetry prettier pyright pytest python python3 rake rg rspec rubocop ruby ruff sh
shellcheck stack swift terraform tox tsc tsx uv uvx vitest xcodebuild yarn zig
"""
_ENGLISH = """
a after again also an and any are as at be before but by can cleanly confirm each ensure etc every
exists exits expect expected fails for from green has have if in is it manually must no not of on or
output pass passed passes passing prints reports returns should shows still succeeds successfully
sure that the then there this to verify via when which will with without works
"""
_PROGRAM = re.compile(
    rf"(?:{'|'.join(_TOOLS.split())}|\.{{1,2}}/[\w./-]+|[\w.-]*(?:scripts|bin)/[\w./-]+)(?: |$)"
    r"|go (?:test|vet|build|run) |(?:make|just)(?: [\w:-]+)?(?: \w+=\S+| -\S+)*$|test -|cd \S+$"
)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")""")
_VARIABLES = re.compile(r"^(?:[A-Z_][A-Z0-9_]*=\S* )*")
# Brackets, placeholders, arrows, dashes and the punctuation of a sentence.
_NOT_SHELL = re.compile(r"""[()<`'"\\]|[^ -~]|[-=]>| - |[,:;](?: |$)|\w[.!?](?: |$)|(?<!/)\.\.\.""")
_ENDLESS = re.compile(r"(?:^| )(?:dev|start|serve|watch|--watch|runserver|up)(?: |$)|&$")
_WORDS_IN_A_ROW = re.compile(r"(?: [A-Za-z]+(?= |$)){4}| -- [A-Za-z]+ [A-Za-z]+(?= |$)")


def command(step: str) -> str | None:
    """The step as a shell command that comes to an end, if that is all it is."""
    text = step.strip()
    if text.count("`") == 2 and text[0] == text[-1] == "`":
        text = text[1:-1].strip()
    bare = _QUOTED.sub("=", text)
    parts = [_VARIABLES.sub("", part.strip()) for part in re.split(r"&&|\|\|?", bare)]
    prose = (
        not text.isprintable()
        or not set(_ENGLISH.split()).isdisjoint(bare.lower().split())
        or any(pattern.search(bare) for pattern in (_NOT_SHELL, _ENDLESS, _WORDS_IN_A_ROW))
    )
    return text if not prose and all(map(_PROGRAM.match, parts)) else None
