"""Each command of commands.txt is really run, and what changed is compared with the prediction."""

import random
import shutil
import subprocess
import sys

import pytest

from mokata_hooks.shell.analyzer import simulate_command
from support import require_dependency
from support.shell_repo import compare_command, load_commands

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="written for the GNU tools")

OPTIONAL_PROGRAMS = ("node", "perl", "patch", "ruff")


def load_cases(section):
    return [
        pytest.param(command, id=command[:50], marks=[pytest.mark.toolchain] * ("node" in command))
        for name, command in load_commands()
        if name == section
    ]


@pytest.fixture
def comparison(command, template, tmp_path):
    for program in OPTIONAL_PROGRAMS:
        program_path = shutil.which(program) or shutil.which(program, path=f"{sys.prefix}/bin")
        require_dependency(program_path or program not in command.split(), program)
    result = compare_command(command, template, tmp_path)
    assert result.errors == []
    return result


@pytest.mark.parametrize("command", load_cases("exact"))
def test_the_exact_content_is_predicted(comparison):
    assert comparison.changed, comparison.stderr
    assert (comparison.missed, comparison.inexact) == ([], [])


@pytest.mark.parametrize("command", load_cases("visible"))
def test_the_changed_files_are_predicted(comparison):
    assert comparison.changed, comparison.stderr
    assert comparison.missed == []


@pytest.mark.parametrize("command", load_cases("opaque"))
def test_a_hidden_write_is_left_to_the_comparison(comparison):
    assert comparison.changed, comparison.stderr
    assert not comparison.effects.is_read_only


@pytest.mark.parametrize("command", load_cases("harmless"))
def test_a_harmless_command_is_given_no_write(comparison):
    assert (comparison.changed, comparison.predicted) == ({}, {})


@pytest.mark.parametrize("command", load_cases("read-only"))
def test_a_read_only_command_is_recognized(comparison):
    assert comparison.effects.is_read_only


def generate_sed_script(rng):
    atoms = ["a", "b", ".", "[ab]", "[^a]", "\\.", " ", "\\(a\\)", "(b)", "\\w", "\\b", "^", "$"]
    atoms += ["\\|", "|", "[[:space:]]", "[]a]", "{2}", "\\{2\\}", "+", "\\+", "?", "*", "*"]

    def generate_pattern():
        return "".join(rng.choices(atoms, k=rng.randint(1, 3)))

    def generate_address():
        return rng.choice(["1", "2", "4", "$", f"/{generate_pattern()}/"])

    def generate_instruction():
        addresses = rng.choice(
            [
                "",
                "",
                generate_address(),
                f"{generate_address()},{generate_address()}",
                generate_address() + "!",
            ]
        )
        text = rng.choice(["", "X", "[&]", "\\1", "\\n", "\\&", "\\t", "\\\\"])
        substitution = f"s/{generate_pattern()}/{text}/{rng.choice(['', 'g', '2', 'p', 'I'])}"
        others = ["d", "p", f"a y{text}", f"i\\  {text}", f"c\\\n{text}z", f"a\\{text}y"]
        return addresses + rng.choice([substitution] * 6 + others)

    return "\n".join(generate_instruction() for _ in range(rng.randint(1, 2)))


def test_sed_is_modelled_exactly_or_not_at_all(tmp_path, rounds=500):
    rng = random.Random(3)
    exact_count = 0
    for _ in range(rounds):
        text = "aab a.b\nb{2} (b)\n\n a|b+ *\nABba" + rng.choice(["\n", ""])
        (tmp_path / "in").write_text(text)
        flag, script = rng.choice(["-e", "-Ee", "-ne"]), generate_sed_script(rng)
        process = subprocess.run(
            ["sed", flag, script, tmp_path / "in"], capture_output=True, check=False
        )
        effects = simulate_command(f"sed {flag} '{script}' in > out", str(tmp_path), {})
        if process.returncode == 0 and effects.writes[0].content is not None:
            assert effects.writes[0].content == process.stdout.decode(), (flag, script, text)
            exact_count += 1
    assert exact_count > rounds / 2
