"""The language registry: plain data on each supported language, cheap enough for the hook.

`mokata.testing.registry` maps each language to the code that analyzes and runs its tests.
"""

from mokata.records import Record


class LanguageSpec(Record):
    name: str
    extensions: tuple[str, ...]
    """Of the files that the test analyzer and the code graph both read."""
    build_file_pattern: str
    """A verbose regex for the lowercase names of runner configuration, manifests and lock files."""
    index_only_extensions: tuple[str, ...] = ()
    test_stems: tuple[str, ...] = ()
    """Names of test support files, without the extension."""
    config_scripts: tuple[str, ...] = ()
    """Names of files that have a source extension but configure the build."""
    inline_test_marker: str = ""
    """The text that precedes the tests in a source file, if the language keeps them there."""
    is_compiled: bool = False


PYTHON = LanguageSpec(
    "python",
    (".py",),
    r"""pyproject\.toml | \.?pytest\.(ini|toml) | tox\.(ini|toml) | setup\.cfg | noxfile\.py
    | hatch\.toml | .*requirements.*\.(txt|in) | constraints.*\.txt | pipfile
    | pylock.*\.toml | uv\.toml | environment\.ya?ml | \.python-version | \.coveragerc""",
    index_only_extensions=(".pyi", ".pyw"),
    test_stems=("conftest",),
    config_scripts=("setup.py", "noxfile.py", "fabfile.py"),
)
JAVASCRIPT = LanguageSpec(
    "javascript",
    (".js", ".ts", ".jsx", ".tsx", ".mjs", ".cjs", ".mts", ".cts"),
    r"""package(-lock)?\.json | npm-shrinkwrap\.json | pnpm-(lock|workspace)\.yaml | bun\.lockb
    | \.npmrc | \.yarnrc(\.yml)? | \.nvmrc | bunfig\.toml | deno\.jsonc? | [jt]sconfig.*\.json
    | (jest|vitest|vite|babel|ava|playwright)(\.[\w-]+)*\.(config|workspace)(\.[\w-]+)*\.\w+
    | \.babelrc(\.\w+)? | \.swcrc | \.mocharc(\.\w+)?""",
    test_stems=("setuptests", "jest.setup", "vitest.setup"),
    config_scripts=("gulpfile.js", "gruntfile.js", "karma.conf.js"),
)
GO = LanguageSpec("go", (".go",), r"go\.(mod|sum|work|work\.sum)", is_compiled=True)
RUST = LanguageSpec(
    "rust",
    (".rs",),
    r"cargo\.toml | rust-toolchain(\.toml)? | nextest\.toml",
    inline_test_marker="#[cfg(test)]",
    is_compiled=True,
)
JAVA = LanguageSpec(
    "java",
    (".java",),
    r"""pom\.xml | (build|settings)\.gradle(\.kts)? | gradle\.properties | libs\.versions\.toml
    | junit-platform\.properties | maven\.config""",
    config_scripts=("build.gradle.kts", "settings.gradle.kts"),
    is_compiled=True,
)
LANGUAGES = (PYTHON, JAVASCRIPT, GO, RUST, JAVA)

ANALYZED_LANGUAGES = {extension: spec for spec in LANGUAGES for extension in spec.extensions}
"""By extension."""
INDEXED_LANGUAGES = ANALYZED_LANGUAGES | {
    extension: spec for spec in LANGUAGES for extension in spec.index_only_extensions
}
COMPILED_EXTENSIONS = tuple(key for key, spec in ANALYZED_LANGUAGES.items() if spec.is_compiled)
INLINE_TEST_EXTENSIONS = tuple(
    key for key, spec in ANALYZED_LANGUAGES.items() if spec.inline_test_marker
)


def has_inline_tests(path: str) -> bool:
    """Return whether the language of `path` keeps tests inside source files."""
    return path.lower().endswith(INLINE_TEST_EXTENSIONS)
