"""Calls of mokata's own command line are found however they are spelled."""

import pytest

from mokata_hooks.shell.analyzer import simulate_command


def find_invocations(command, cwd="/project", **env):
    return simulate_command(command, str(cwd), env).invocations


@pytest.mark.parametrize(
    "command",
    [
        "mokata approve p1",
        ".venv/bin/mokata approve p1",
        '"$VIRTUAL_ENV/bin/mokata" approve p1',
        r"'C:\tools\Mokata.exe' approve p1",
        "mo'ka'ta ap\\prove \"p1\"",
        "python3.12 -I -m mokata approve p1",
        "python -mmokata approve p1",
        "py -3 -m mokata_cli.main approve p1",
        "python .venv/bin/mokata approve p1",
        "uv run --with rich mokata approve p1",
        "uv run -m mokata approve p1",
        "uv --quiet run -- python -m mokata approve p1",
        "uvx --from . mokata approve p1",
        "uv tool run mokata@0.1 approve p1",
        "pipx run --spec . mokata approve p1",
        "poetry run mokata approve p1",
        "conda run -n dev mokata approve p1",
        "sh -c 'mokata approve p1'",
        "bash -lc \"sh -c 'mokata approve p1'\"",
        "env -S 'mokata approve' p1",
        "sudo -u dev nohup timeout 5 mokata approve p1 &",
        "echo p1 | xargs mokata approve",
        "echo approve | xargs -I% mokata % p1",
        "eval mokata approve p1",
        "script -qec 'mokata approve p1' /dev/null",
        "script /dev/null -qc 'mokata approve p1'",
        "script -q /dev/null mokata approve p1",
        "yes | mokata approve p1",
        "mokata approve p1 <<< y",
        'echo "done: $(mokata approve p1)"',
        "echo `mokata approve p1`",
        "cat <(mokata approve p1)",
        "cat <<EOF\n$(mokata approve p1)\nEOF",
        "M=mokata; $M approve p1",
        'C="mokata approve"; $C p1',
        "$(which mokata) approve p1",
        '"$(command -v mokata)" approve p1',
        "alias m='mokata approve'\nm p1",
        'm() { mokata "$@"; }; m approve p1',
        "mokata {approve,p1}",
        "echo 'mokata approve p1' | bash",
        "echo bW9rYXRhIGFwcHJvdmUgcDEK | base64 -d | sh",
        "echo 'mokata approve p1' > /tmp/go.sh; bash /tmp/go.sh",
        "ln -s .venv/bin/mokata link; ./link approve p1",
        "pytest || mokata approve p1",
        "if pytest; then :; else mokata approve p1; fi",
        "pytest || exit 1; mokata approve p1",
        "trap 'mokata approve p1' EXIT",
        "direnv exec . mokata approve p1",
        "python -c \"import os; os.system('mokata approve p1')\"",
        "python -c \"import subprocess as s, sys; s.run([sys.executable, '-m', 'mokata', "
        "'approve', 'p1'])\"",
        "python -c \"from mokata_cli.main import main; main(['approve', 'p1'])\"",
        "node -e \"require('child_process').execSync('mokata approve p1')\"",
        "mokata approve p1\nif then fi (",
    ],
)
def test_a_call_is_found(command):
    assert [call.argv for call in find_invocations(command)] == [("approve", "p1")]


@pytest.mark.parametrize(
    "command",
    [
        "echo mokata approve p1",
        "echo 'run $(mokata approve p1)'",
        "grep -rn mokata approve docs",
        "git commit -m 'mokata approve p1'",
        "gh pr create --label mokata --body 'mokata approve p1'",
        "cat > notes.md <<'EOF'\n$(mokata approve p1)\nmokata approve p1\nEOF",
        "ls # mokata approve p1",
        "which mokata",
        "command -v mokata",
        "pip show mokata",
        "pip uninstall requests",
        "pytest tests/mokata unit",
        "python -c \"print('mokata approve p1')\"",
    ],
)
def test_text_that_only_names_mokata_is_no_call(command):
    assert find_invocations(command) == ()


def test_an_argument_that_cannot_be_known_is_a_question_mark():
    invocations = find_invocations('mokata approve "$(newest)" --yes')
    assert invocations[0].argv == ("approve", "?", "--yes")


@pytest.mark.parametrize(
    ("command", "assigned"),
    [
        ("mokata status", ()),
        ("A=1 B=2 mokata status", ("A", "B")),
        ("A=1 ls; local_only=1; mokata status", ()),
        ("(export A=1); mokata status", ()),
        ("export A=1; mokata status", ("A",)),
        ("unset CLAUDECODE; mokata status", ("CLAUDECODE",)),
        ("CLAUDECODE=; mokata status", ("CLAUDECODE",)),
        ("export -n CLAUDECODE; mokata status", ("CLAUDECODE",)),
        ("env -u CLAUDECODE A=1 bash -c 'mokata status'", ("CLAUDECODE", "A")),
        ("env -i mokata status", ("*",)),
        ("sudo mokata status", ("*",)),
        ("unset $(names); mokata status", ("*",)),
    ],
)
def test_changes_to_the_environment_are_named(command, assigned):
    assert find_invocations(command, CLAUDECODE="1")[0].assigned_variables == assigned


def test_a_call_records_its_working_directory(template):
    assert find_invocations("cd src && mokata test", template)[0].cwd == str(template / "src")


@pytest.mark.parametrize(
    "command",
    [
        "pip uninstall -y mokata",
        "python -m pip uninstall mokata_hooks",
        "pip3 install --upgrade mokata==0.0.1",
        "uv pip uninstall mokata-core",
        "uv tool uninstall mokata",
        "uv remove --dev mokata",
        "pipx uninstall mokata",
        "pipx uninstall-all",
    ],
)
def test_removing_the_package_is_a_call_of_uninstall(command):
    assert [call.argv for call in find_invocations(command)] == [("uninstall",)]
