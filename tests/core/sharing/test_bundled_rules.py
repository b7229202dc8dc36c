"""What each built-in rule matches, and the similar valid code that it allows."""

import pytest

from mokata.gates.rule_check import find_rule_violations
from mokata.gates.rule_model import check_pattern
from mokata.sharing.builtin_stacks import BUILTIN_STACKS

RULES = [rule for stack in BUILTIN_STACKS for rule in stack.rules]
VIOLATIONS = [
    ("python-sql-parameters", "a.py", 'db.execute(f"SELECT * FROM users WHERE id = {user.id}")'),
    ("python-sql-parameters", "a.py", "db.execute(\n  f\"delete from t where name LIKE '%{q}%'\")"),
    ("python-sql-parameters", "a.py", 'text(f"""\n  UPDATE t\n  SET a = 1 WHERE b = \'{b}\'""")'),
    ("python-verify-tls", "a.py", "r = requests.get(\n    url(),\n    verify=False,\n)"),
    ("python-safe-yaml", "a.py", "data = yaml.load(open(p), Loader=yaml.Loader)"),
    ("python-safe-yaml", "a.py", "data = yaml.unsafe_load(text)"),
    ("python-no-debugger", "app/a.py", "    import pdb; pdb.set_trace()"),
    ("python-no-silent-except", "a.py", "try:\n    go()\nexcept:\n    pass"),
    ("python-no-shell", "a.py", 'subprocess.run(f"ls {folder}", shell=True)'),
    ("ts-no-focused-test", "a.test.ts", "  it.only('adds', () => {})"),
    ("ts-no-ts-ignore", "src/a.tsx", "  // @ts-ignore"),
    ("ts-stay-strict", "tsconfig.json", '{\n  "strict": false\n}'),
    ("ts-sql-parameters", "a.ts", "await db.query(`SELECT * FROM t WHERE id = ${req.params.id}`)"),
    ("ts-verify-tls", "a.js", "new Agent({ rejectUnauthorized: false })"),
    ("ts-no-debugger", "a.mjs", "  debugger;"),
    ("ts-no-any", "a.ts", "const id = (req as any).user.id"),
    ("go-handle-errors", "a.go", "\tif err := f.Close(); err != nil {\n\t}"),
    (
        "go-sql-parameters",
        "a.go",
        "db.QueryContext(ctx, fmt.Sprintf(\"SELECT 1 WHERE a = '%s'\", a))",
    ),
    ("go-verify-tls", "a.go", "\tc := &tls.Config{InsecureSkipVerify: true}"),
    ("go-no-ioutil", "a.go", 'import (\n\t"io/ioutil"\n)'),
]
VALID_SNIPPETS = [
    ("a.py", 'db.execute(f"SELECT {columns} FROM {table} WHERE id = %s", (n,))'),
    ("a.py", 'db.execute(f"SELECT * FROM t WHERE a = {placeholder} AND b = {LIMIT}", row)'),
    ("a.py", 'db.execute(f"SELECT * FROM {t} JOIN u ON u.id = {t}.owner WHERE a IN ({marks})")'),
    ("a.py", "db.execute(f'SELECT * FROM {t}')\nlog(f'rows = {rows}')"),
    ("a.py", '# Never db.execute(f"SELECT * FROM t WHERE id = {n}")'),
    ("a.py", 'hint = "Do not call requests.get(url, verify=False)"'),
    ("a.py", "requests.get(url)\njwt.decode(token, verify=False)"),
    ("a.py", "yaml.load(text, Loader=yaml.SafeLoader)\nruamel_yaml.load(text)"),
    ("a.py", "def breakpoint():\n    debugger.breakpoint()"),
    ("a.py", "try:\n    go()\nexcept:\n    undo()\n    raise"),
    ("a.py", "try:\n    go()\nexcept KeyError:\n    pass"),
    ("README.md", "breakpoint()\nit.only('x')"),
    ("a.ts", "// it.only('adds')\nquery.only('name')\n// Do not use @ts-ignore"),
    ("a.ts", "db.query(`SELECT * FROM ${table} WHERE a = $1 AND b = $${n}`, values)"),
    ("a.ts", "db.execute(sql`SELECT * FROM t WHERE id = ${id}`)"),
    ("a.ts", "/**\n * Such as any, or rejectUnauthorized: false\n */\nsay('the same as any)')"),
    ("tsconfig.legacy.json", '  "strict": false'),
    ("a.go", "\tif err != nil {\n\t\t// The file is only read.\n\t}"),
    ("a.go", 'db.Query(fmt.Sprintf("SELECT * FROM %s WHERE a = $1", table), a)'),
    ("a.go", "\t// InsecureSkipVerify: true is unsafe.\n\tInsecureSkipVerify: cfg.Insecure,"),
]


def find_violated_rules(path, text):
    return [
        violation.rule.subject for violation in find_rule_violations(RULES, path, "", f"{text}\n")
    ]


@pytest.mark.parametrize(("subject", "path", "text"), VIOLATIONS)
def test_a_violation_matches_only_its_own_rule(subject, path, text):
    assert find_violated_rules(path, text) == [subject]


@pytest.mark.parametrize(("path", "text"), VALID_SNIPPETS)
def test_similar_valid_code_matches_no_rule(path, text):
    assert find_violated_rules(path, text) == []


def test_each_rule_has_a_case_and_a_pattern_that_an_import_accepts():
    assert {rule.subject for rule in RULES} == {subject for subject, _, _ in VIOLATIONS}
    for rule in RULES:
        check_pattern(rule.pattern)
