"""No command crashes or hangs the analyzer. These commands are analyzed, and never run."""

import os
import random

import pytest

from mokata_hooks.shell import bash, programs, real_fs, registry, simple_parser
from mokata_hooks.shell.analyzer import simulate_command
from support.shell_repo import load_commands

COMMANDS = [command for _, command in load_commands()]
FRAGMENTS = [
    *"'\"`\\$(){}[]<>|&;#!*?~=-,/.%@+:^ \n\t\r\0é²\ud800",
    *("<<", "<<<", "$(", "${", "$((", "EOF", "\nEOF\n", " -- ", " '' ", "999999999999", " - "),
]
ARGUMENTS = [
    *("", "-", "--", ".", "src", "README.md", "missing", "$?", "*", "{}", ";", "+", "1", "s/a/b/"),
    *(f"-{letter}" for letter in "cdefimnoprtxCI0"),
    *("run", "stash", "apply", "-exec", "-name", "(", "!", "of=a", "="),
]
ITERATION_COUNT = int(os.environ.get("MOKATA_FUZZ_ROUNDS", "2500"))


@pytest.fixture(autouse=True)
def restrict_listing_to_scratch(monkeypatch, tmp_path_factory):
    """A mutated command may contain `/*/*`, and a test must not list the host's files."""
    base, names = tmp_path_factory.getbasetemp().resolve().as_posix(), real_fs.list_disk_names
    monkeypatch.setattr(
        real_fs, "list_disk_names", lambda path: names(path) if path.startswith(base) else []
    )


def mutate_command(rng):
    text = rng.choice(COMMANDS)
    for _ in range(rng.randint(1, 3)):
        index = rng.randint(0, len(text))
        other = rng.choice(COMMANDS)
        start = rng.randint(0, len(other))
        inserted = rng.choice([rng.choice(FRAGMENTS), "", other[start : start + 12]])
        text = text[:index] + inserted + text[index + rng.choice([0, 0, 1, 5]) :]
    return text


def check_invariants(command, cwd):
    effects = simulate_command(command, str(cwd), {})
    assert not (effects.is_read_only and (effects.writes or effects.invocations)), command
    assert not effects.is_complete or all(
        write.is_certain and not write.fragments for write in effects.writes
    ), command
    assert len({write.path for write in effects.writes}) == len(effects.writes), command
    for write in effects.writes:
        assert b"\0" not in "".join((write.path, write.content or "", *write.fragments)).encode()
    return effects


def test_mutated_commands_are_analyzed(template):
    rng = random.Random(1)
    for _ in range(ITERATION_COUNT):
        check_invariants(mutate_command(rng), template)


def test_every_simulator_takes_any_arguments(template):
    rng = random.Random(2)
    names = sorted([*registry.SIMULATORS, *programs.READ_ONLY_PROGRAMS])
    for _ in range(ITERATION_COUNT):
        arguments = rng.choices(ARGUMENTS, k=rng.randint(0, 4))
        quoted = " ".join(
            argument if argument in ("$?", "*") else f"'{argument}'" for argument in arguments
        )
        check_invariants(f"echo a | {rng.choice(names)} {quoted} > out", template)


def test_the_simple_parser_agrees_with_the_grammar(template, monkeypatch):
    parsed_by_both = [
        c
        for c in COMMANDS
        if simple_parser.parse_simple_script(c) and bash.parse_with_grammar(c, [])[0]
    ]
    simple = [command for command in parsed_by_both if "git " not in command]
    expected = [simulate_command(command, str(template), {}) for command in simple]
    monkeypatch.setattr(
        simple_parser, "parse_simple_script", lambda text: bash.parse_with_grammar(text, [])[0]
    )
    assert len(simple) > 100
    assert [simulate_command(command, str(template), {}) for command in simple] == expected


@pytest.mark.parametrize(
    "command",
    [
        pytest.param("echo " + "$(echo " * 2000 + ")" * 2000, id="nested substitutions"),
        pytest.param("( " * 5000 + "ls" + " )" * 5000, id="nested subshells"),
        pytest.param("echo " + "{a,b}" * 60 + " > a", id="braces"),
        pytest.param("a=xx; " + "a=$a$a; " * 60 + "echo $a > a", id="doubling variable"),
        pytest.param("echo a > a; " + "cat a a > b; mv b a; " * 60, id="doubling file"),
        pytest.param("f() { f | f; }; f", id="recursion"),
        pytest.param("x='eval $x; eval $x'; eval $x", id="recursive eval"),
        pytest.param("while true; do echo a >> a; done", id="endless loop"),
        pytest.param("echo " + "a" * 60 + " | sed -E 's/(a+)+b/x/' > a", id="backtracking"),
        pytest.param("ls " + "*a" * 40 + "b", id="stars"),
        pytest.param("python -c 'a = [1]\n" + "a = [a, a]\n" * 80 + "a == a'", id="doubling list"),
        pytest.param("echo '" + "x << y " * 20_000 + "'", id="shifts"),
        pytest.param("echo " + "a" * 5_000_000, id="huge"),
    ],
)
def test_analysis_of_pathological_commands_terminates(template, command):
    check_invariants(command, template)


def test_a_huge_heredoc_is_read_completely(template):
    body = "x = 1 << 2\n" * 100_000
    assert check_invariants(f"cat > a.py <<'EOF'\n{body}EOF", template).writes[0].content == body


def test_a_large_directory_is_reported_in_part_and_by_its_own_name(tmp_path):
    directory = tmp_path.resolve() / "big"
    directory.mkdir()
    for index in range(2500):
        (directory / str(index)).touch()
    paths = [
        write.path
        for write in check_invariants("rm -r big; echo x > a.py", directory.parent).writes
    ]
    assert len(paths) == 2002
    assert paths[-2:] == [str(directory), str(directory.parent / "a.py")]


def test_an_edit_of_very_many_files_claims_only_those_that_change(tmp_path):
    for index in range(600):
        (tmp_path / f"{index}.py").write_text("a\n" if index else "b\n")
    effects = check_invariants("sed -i s/b/c/ *.py; mokata status", tmp_path)
    assert [write.content for write in effects.writes] == ["c\n"]
    assert len(effects.invocations) == 1


@pytest.mark.skipif(os.name == "nt", reason="Windows has no named pipes in directories")
def test_a_named_pipe_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert check_invariants("cat pipe > a.py", tmp_path).writes[0].content is None


def test_a_file_of_the_kernel_is_not_read(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(real_fs, "read_small_text_file", read.append)
    assert check_invariants("cat /proc/kmsg > a.py", tmp_path).writes[0].content is None
    assert "/proc/kmsg" not in read


def test_half_a_surrogate_pair_reaches_no_name(template):
    assert len(check_invariants("sed -i.\ud800 s/a/b/ README.md", template).writes) == 2
