"""The stacks that come with mokata.

A rule blocks only text that is wrong in nearly every context. A merely suspect pattern is advisory,
and what no pattern can detect is a guardrail in prose. No rule is hard, because that is a team's
decision.
"""

from mokata.gates.rule_model import Enforcement, Rule
from mokata.records import Record

BUILTIN_STACK_VERSION = "1.0.0"
_SOFT, _ADVISORY = Enforcement.SOFT, Enforcement.ADVISORY


class BuiltinStack(Record):
    name: str
    framework: str
    summary: str
    tags: tuple[str, ...]
    rules: tuple[Rule, ...]
    guardrails: tuple[str, ...]
    skills: tuple[str, ...] = ("brainstorm", "spec", "test", "develop", "review", "ship")


_PYTHON_GLOBS = ("*.py",)
# Matches code from the start of a line, without entering a comment or a string.
_PYTHON_CODE_PREFIX = r"""^(?![ \t]*+(?:>>>|\.\.\.))(?:[^\n#'"`]|"[^"\n]*+"|'[^'\n]*+')*?"""
_C_CODE_PREFIX = r"""^(?![ \t]*+\*)(?:[^\n/'"`]|/(?![/*])|"[^"\n]*+"|'[^'\n]*+'|`[^`\n]*+`)*?"""
_SQL_VERB = r"\s*+(?i:select|insert|update|delete)\s"
_COMPARISON = r"(?:=|(?i:\blike)) ?"
# A variable, but not a constant or one that holds the driver's placeholder or a piece of SQL.
_VARIABLE = r"(?![\w.]*?(?i:place|mark|param\b|sql|col|\bph?\b))[a-z][\w.]*+"

_PYTHON_WEB = BuiltinStack(
    name="python-web",
    framework="Python web (Django, FastAPI, Flask)",
    summary="Bound SQL parameters, verified TLS, safe YAML, no debugger and no silent except.",
    tags=("python", "web", "api", "backend", "django", "fastapi", "flask"),
    rules=(
        Rule(
            "python-sql-parameters",
            "Pass values to SQL as parameters. Do not format them into the query.",
            _PYTHON_CODE_PREFIX
            + r"""\b(?:execute(?:many)?|raw|text)\(\s*+f(?:"(?:"")?|')"""
            # Inside the one string: it ends at a quote before a comma or a bracket.
            + rf"""{_SQL_VERB}(?:[^"']|'(?![,)])){{0,400}}?{_COMPARISON}"""
            + rf"""(?:['"]%?\{{|\{{{_VARIABLE}\}}(?![.(]))""",
            _SOFT,
            _PYTHON_GLOBS,
        ),
        Rule(
            "python-verify-tls",
            "Keep certificate checks on. For a private CA, pass its file as `verify`.",
            _PYTHON_CODE_PREFIX
            + r"\b(?:requests|httpx)\.\w++\((?:[^()]|\([^()]*+\)){0,300}?\bverify ?= ?False",
            _SOFT,
            _PYTHON_GLOBS,
        ),
        Rule(
            "python-safe-yaml",
            "Read YAML with `yaml.safe_load`. The unsafe loaders run code from the document.",
            _PYTHON_CODE_PREFIX
            + r"\byaml\.(?:unsafe_load(?:_all)?\("
            + r"|load(?:_all)?\(.{0,200}\byaml\.C?(?:Unsafe)?Loader\))",
            _SOFT,
            _PYTHON_GLOBS,
        ),
        Rule(
            "python-no-debugger",
            "Take the debugger call out.",
            r"^[ \t]*+(?:breakpoint\(\)|(?:import i?pdb; *+)?i?pdb\.set_trace\(\))[ \t]*+$",
            _SOFT,
            _PYTHON_GLOBS,
        ),
        Rule(
            "python-no-silent-except",
            "A bare `except: pass` hides every fault, and Ctrl-C too. Name the exception.",
            r"^[ \t]*+except[ \t]*+:\s*+pass\b",
            _SOFT,
            _PYTHON_GLOBS,
        ),
        Rule(
            "python-no-shell",
            "With `shell=True`, a value in the command can run as code. Pass a list of arguments.",
            r"""\bsubprocess\.\w++\(\s*+f["'][^\n]{0,300}?\bshell ?= ?True""",
            _ADVISORY,
            _PYTHON_GLOBS,
        ),
    ),
    guardrails=(
        "A change to a model comes with its migration. An applied migration is never edited.",
        "Validate each request's data at the boundary, with a schema, form or serializer.",
        "Each new endpoint checks who may call it, and has a test of the refusal.",
        "Settings that differ between deployments come from the environment.",
    ),
)

_TYPESCRIPT_GLOBS = ("*.{ts,tsx,mts,cts}",)
_JAVASCRIPT_GLOBS = ("*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}",)

_NODE_TS = BuiltinStack(
    name="node-ts",
    framework="Node.js with TypeScript",
    summary="Type checks stay on, no focused test hides the suite, bound SQL and verified TLS.",
    tags=("node", "nodejs", "typescript", "javascript", "backend", "api", "express", "fastify"),
    rules=(
        Rule(
            "ts-no-focused-test",
            "`.only` stops every other test in the file from running. Take it out.",
            r"^[ \t]*+(?:describe|suite|it|test)(?:\.\w++)?\.only(?:\.each)?[(`]",
            _SOFT,
            _JAVASCRIPT_GLOBS,
        ),
        Rule(
            "ts-no-ts-ignore",
            "Fix the type error, or use `@ts-expect-error` with a reason.",
            r"^[ \t]*+(?://|\{?/\*)[ \t]*+@ts-ignore\b",
            _SOFT,
            _TYPESCRIPT_GLOBS,
        ),
        Rule(
            "ts-stay-strict",
            "Keep the compiler's strict checks on.",
            r'^[ \t]*+"(?:strict|noImplicitAny|strictNullChecks)"\s*+:\s*+false',
            _SOFT,
            ("**/tsconfig.json",),
        ),
        Rule(
            "ts-sql-parameters",
            "Pass values to SQL as parameters. Do not put them in the query's text.",
            _C_CODE_PREFIX
            + r"\.(?:query|execute|raw|\$queryRawUnsafe|\$executeRawUnsafe)\(\s*+`"
            + rf"{_SQL_VERB}[^`]{{0,400}}?{_COMPARISON}(?:'%?\$\{{|\$\{{{_VARIABLE}\}}(?![.(]))",
            _SOFT,
            _JAVASCRIPT_GLOBS,
        ),
        Rule(
            "ts-verify-tls",
            "Keep certificate checks on. For a private CA, pass it as `ca`.",
            _C_CODE_PREFIX
            + r"""\b(?:rejectUnauthorized: ?false|NODE_TLS_REJECT_UNAUTHORIZED ?= ?["']?0)""",
            _SOFT,
            _JAVASCRIPT_GLOBS,
        ),
        Rule(
            "ts-no-debugger",
            "Take the `debugger` statement out.",
            r"^[ \t]*+debugger;?[ \t]*+$",
            _SOFT,
            _JAVASCRIPT_GLOBS,
        ),
        Rule(
            "ts-no-any",
            "`as any` turns type checks off. Use `unknown` and narrow it.",
            _C_CODE_PREFIX + r"[\w)\]}] as any[ \t]*+(?:[),;\]}\[]|$)",
            _ADVISORY,
            _TYPESCRIPT_GLOBS,
        ),
    ),
    guardrails=(
        "Validate data from requests, files and the environment at run time. Types do not.",
        "Await or return every promise, so that no rejection goes unhandled.",
        "A change to dependencies comes with its lock file.",
    ),
)

_GO_GLOBS = ("*.go",)

_GO_SERVICE = BuiltinStack(
    name="go-service",
    framework="Go service",
    summary="No dropped error, bound SQL parameters, verified TLS and no deprecated I/O.",
    tags=("go", "golang", "service", "backend", "api", "grpc", "http"),
    rules=(
        Rule(
            "go-handle-errors",
            "This branch drops the error. Return it, or say in a comment why it does not matter.",
            r"^[ \t]*+if (?:[^\n;]{0,200}; )?err != nil \{\s*+\}(?! else)",
            _SOFT,
            _GO_GLOBS,
        ),
        Rule(
            "go-sql-parameters",
            "Pass values to SQL as parameters. Do not format them into the query.",
            _C_CODE_PREFIX
            + r'\.(?:Query(?:Row)?|Exec)(?:Context)?\((?:\w++, )?fmt\.Sprintf\(\s*+["`]'
            + rf"""{_SQL_VERB}[^"`]{{0,400}}?{_COMPARISON}'(?:%%)?%[sv]""",
            _SOFT,
            _GO_GLOBS,
        ),
        Rule(
            "go-verify-tls",
            "Keep certificate checks on. For a private CA set `RootCAs`; in a test use the "
            "`Client()` of an `httptest` server.",
            _C_CODE_PREFIX + r"\bInsecureSkipVerify(?::| =) ++true\b",
            _ADVISORY,
            _GO_GLOBS,
        ),
        Rule(
            "go-no-ioutil",
            "`io/ioutil` is deprecated. Its functions are in `io` and `os`.",
            r'^(?:import |\t)"io/ioutil"$',
            _SOFT,
            _GO_GLOBS,
        ),
    ),
    guardrails=(
        "A call that waits on the network takes a `context.Context` and honours its deadline.",
        "Wrap an error with `%w` where a caller may need `errors.Is` or `errors.As`.",
        "Each goroutine has an owner that stops it and waits for it.",
        "Only `main` exits the process. Other packages return errors.",
        "Write tests of several cases as a table, and run them with `-race`.",
    ),
)

BUILTIN_STACKS = (_GO_SERVICE, _NODE_TS, _PYTHON_WEB)
