"""The role of a file for the gates, derived from its project-relative path."""

lazy from collections.abc import Mapping

from mokata.config.policy import FileRole
from mokata.globs import matches_globs
from mokata.languages import INDEXED_LANGUAGES, LANGUAGES
from mokata.memoization import memoize


def _split_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SOURCE_EXTENSIONS = {extension[1:] for extension in INDEXED_LANGUAGES} | _split_set("""
    pyx pxd ipynb vue svelte astro coffee kt kts scala groovy clj cljs cljc rb php cs fs vb swift
    m mm c h cc cpp cxx hh hpp hxx cu zig nim cr d dart lua pl pm r jl ex exs erl hrl gleam hs ml
    mli elm sol f90 sh bash zsh ps1 psm1 sql fish ksh bat cmd awk tcl rake
""")
_SCRIPT_DIRECTORIES = _split_set("bin sbin libexec exe script scripts")
_INFRASTRUCTURE_EXTENSIONS = _split_set("tf tfvars tofu hcl bicep pp sls rego nomad")
_INFRASTRUCTURE_DIRECTORIES = _split_set("""
    infra infrastructure deploy deployment deployments terraform cloudformation k8s kubernetes
    kustomize helm charts ansible playbooks
""")
_MANIFEST_EXTENSIONS = _split_set("yaml yml tpl tftpl j2 jsonnet libsonnet cue")
_CONTAINER_FILES = _split_set("dockerfile containerfile")
_DOC_EXTENSIONS = _split_set("md markdown mdx rst adoc")
_DOC_NAMES = _split_set(
    "readme license licence notice changelog changes authors contributing copying"
)
_DOC_DIRECTORIES = _split_set("docs doc")
_SITE_DIRECTORIES = _split_set("""
    _static _data _ext _exts _extensions _templates _theme _themes static assets js javascripts
    theme themes overrides .vitepress .vuepress
""")
"""Subdirectories of `docs/` that configure or style the documentation site."""
_SITE_CONFIG_STEMS = _split_set("conf make sidebars docusaurus.config")

_TEST_DIRECTORIES = _split_set("""
    tests __tests__ __mocks__ __fixtures__ testdata test_data test-data test-d e2e cypress
""")
_TEST_SOURCE_SETS = _split_set("integrationtest androidtest commontest jvmtest testfixtures")
_ROUTE_DIRECTORIES = _split_set("api pages routes skills")
"""Directories in which a subdirectory called `test` names a URL or a skill."""
_SNAPSHOT_DIRECTORIES = _split_set("__snapshots__ snapshots golden goldens")
_SNAPSHOT_EXTENSIONS = _split_set("snap ambr golden expected")
_TEST_SUFFIXES = ("_test", "-test", ".test", "_tests", ".spec", "_spec", ".cy", ".test-d", ".tst")
_TEST_STEMS = {"tests", "test", *(stem for spec in LANGUAGES for stem in spec.test_stems)}

_CONFIG_NAMES = {name for spec in LANGUAGES for name in spec.config_scripts}
_BUILD_WRAPPERS = _split_set("gradlew mvnw configure makefile gnumakefile justfile")
_JVM_EXTENSIONS = _split_set("java kt scala groovy")
_CONFIGURED_TOOLS = _split_set("""
    astro ava babel commitlint cypress drizzle eslint jest lint-staged metro next nuxt playwright
    postcss prettier rollup rspack stylelint svelte tailwind tsdown tsup vite vitest vue webpack
""")
_CONFIG_DIRECTORIES = _split_set(
    ".mokata .github .gitlab .circleci .ci .husky .devcontainer .vscode .storybook"
)

_SCRATCH_DIRECTORIES = _split_set("scratch .scratch tmp .tmp venv")
TOOL_DIRECTORIES = _split_set("""
    __pycache__ node_modules .venv site-packages .git .tox .nox .pytest_cache .mypy_cache
    .ruff_cache .hypothesis .gradle
""")
"""Directories that tools create in a project, whether or not `.gitignore` lists them."""
TOOL_ARTIFACTS = (*TOOL_DIRECTORIES, "*.pyc", "*.egg-info", ".coverage", ".DS_Store")
BUILD_DIRECTORIES = _split_set("build dist out target coverage htmlcov .next")


def get_file_role(
    path: str, overrides: Mapping[FileRole, tuple[str, ...]], *, is_code: bool = False
) -> FileRole:
    """Return the role of `path`. `overrides` is `settings.paths`, where the first match wins.

    `is_code` is the result of `CodeClassifier.is_code`, which takes precedence over the file name.
    """
    for role, patterns in overrides.items():
        if matches_globs(path, patterns):
            return role
    if is_code:
        return FileRole.IMPLEMENTATION
    directory, name, stem, extension = _split_path(path)
    if directory.is_scratch:
        return FileRole.SCRATCH
    if directory.top in _CONFIG_DIRECTORIES or _is_config(name, extension):
        return FileRole.CONFIG
    if _is_test(directory, stem, extension):
        return FileRole.TEST
    if extension in _SOURCE_EXTENSIONS:
        return FileRole.CONFIG if _is_site_config(directory, stem) else FileRole.IMPLEMENTATION
    has_doc_name = stem in _DOC_NAMES and extension in ("", "txt")
    if extension in _DOC_EXTENSIONS or directory.top in _DOC_DIRECTORIES or has_doc_name:
        return FileRole.DOCS
    is_script = not extension and directory.names[-1] in _SCRIPT_DIRECTORIES
    is_deployed = is_script or _is_infrastructure(directory, name, extension)
    return FileRole.IMPLEMENTATION if is_deployed else FileRole.CONFIG


def find_ambiguity(path: str) -> str | None:
    """Return why `path` may be implementation despite its default role, or None.

    The values are plain strings because defining an enum would slow down every edit hook.
    """
    directory, name, stem, extension = _split_path(path)
    if directory.top in _CONFIG_DIRECTORIES or not TOOL_DIRECTORIES.isdisjoint(directory.names):
        return None
    role = get_file_role(path, {})
    if extension not in _SOURCE_EXTENSIONS:
        may_be_script = role is FileRole.CONFIG and name[:1] != "." and name not in _BUILD_WRAPPERS
        return "script" if may_be_script and extension in ("", "cgi") else None
    if role is FileRole.SCRATCH:
        return None if directory.top == "venv" else "scratch"
    if role is FileRole.CONFIG:
        return "tool-name" if directory.top and not directory.has_tests else None
    if (
        role is not FileRole.TEST
        or stem == "conftest"
        or directory.top in ("tests", "test", "spec")
    ):
        return None
    if not directory.has_tests:
        return "test-name" if extension == "py" else None
    is_near_code = directory.names[-1] == "test" or directory.top == "testing"
    is_support = is_near_code and not has_test_name(path)
    return "test-directory" if is_support and extension not in _JVM_EXTENSIONS else None


def has_source_extension(path: str) -> bool:
    """Return whether `path` has the extension of a programming language."""
    return _split_path(path)[3] in _SOURCE_EXTENSIONS


def has_test_name(path: str) -> bool:
    """Return whether the file name alone, without its directory, denotes a test."""
    return get_file_role(path.rpartition("/")[2], {}) is FileRole.TEST


def is_docs_path(path: str) -> bool:
    """Return whether the name or directory of `path`, ignoring its extension, denotes docs."""
    *directories, name = path.lower().split("/")
    return name.partition(".")[0] in _DOC_NAMES or not _DOC_DIRECTORIES.isdisjoint(directories)


def is_snapshot(path: str) -> bool:
    """Return whether a file contains output that tests compare against."""
    directory, name, stem, _ = _split_path(path)
    return _is_snapshot(directory, stem, name.rpartition(".")[2])


class _Directory:
    """The properties of a directory that determine the roles of its files."""

    def __init__(self, path: str) -> None:
        self.names = names = path.split("/")
        self.top = names[0]
        self.is_scratch = self.top in _SCRATCH_DIRECTORIES or not TOOL_DIRECTORIES.isdisjoint(names)
        self.has_tests = self.top == "testing" or any(
            map(_is_test_directory, ["", *names], names, strict=False)
        )
        self.has_snapshots = not _SNAPSHOT_DIRECTORIES.isdisjoint(names)


_get_directory = memoize(_Directory)  # a tree lists a directory's files consecutively


def _split_path(path: str) -> tuple[_Directory, str, str, str]:
    directory, _, name = path.lower().rpartition("/")
    stem, _, extension = name.rpartition(".") if "." in name else (name, "", "")
    return _get_directory(directory), name, stem, extension


def _is_config(name: str, extension: str) -> bool:
    tool, _, rest = name.partition(".")
    is_tool_config = tool in _CONFIGURED_TOOLS and ("config." in rest or "workspace." in rest)
    is_dotfile = not tool and name.endswith(f"rc.{extension}")
    return name in _CONFIG_NAMES or is_tool_config or is_dotfile


def _is_site_config(directory: _Directory, stem: str) -> bool:
    return directory.top in _DOC_DIRECTORIES and (
        stem in _SITE_CONFIG_STEMS or not _SITE_DIRECTORIES.isdisjoint(directory.names)
    )


def _is_infrastructure(directory: _Directory, name: str, extension: str) -> bool:
    if name.startswith(".") or name.endswith("lock.yaml"):  # lock files and linter settings
        return False
    if extension in _MANIFEST_EXTENSIONS:
        return not _INFRASTRUCTURE_DIRECTORIES.isdisjoint(directory.names)
    is_container = extension != "dockerignore" and not _CONTAINER_FILES.isdisjoint(name.split("."))
    return is_container or extension in _INFRASTRUCTURE_EXTENSIONS or name.endswith(".tf.json")


def _is_snapshot(directory: _Directory, stem: str, extension: str) -> bool:
    return extension not in _SOURCE_EXTENSIONS and (
        directory.has_snapshots
        or extension in _SNAPSHOT_EXTENSIONS
        or stem.startswith(("expected", "golden"))
    )


def _is_test(directory: _Directory, stem: str, extension: str) -> bool:
    if _is_snapshot(directory, stem, extension) or stem.endswith(".tftest"):
        return True
    if directory.top in ("spec", "specs"):
        return extension not in _DOC_EXTENSIONS
    if directory.has_tests:
        return True
    if extension not in _SOURCE_EXTENSIONS:
        return directory.top == "fixtures"
    return (
        stem.startswith(("test_", "test-")) or stem.endswith(_TEST_SUFFIXES) or stem in _TEST_STEMS
    )


def _is_test_directory(parent: str, directory: str) -> bool:
    if directory == "test":
        return parent not in _ROUTE_DIRECTORIES
    is_source_set = parent == "src" and directory in _TEST_SOURCE_SETS
    is_steps = (parent, directory) == ("features", "steps")
    return (
        directory in _TEST_DIRECTORIES or directory.endswith(".tests") or is_source_set or is_steps
    )
