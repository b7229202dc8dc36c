"""The predicted writes, in the cases that running the command cannot verify."""

import os
import subprocess
import sys

import pytest

from mokata.gates.effects import CommandEffects, FileWrite
from mokata_hooks.shell import analyzer
from support.shell_repo import DB, run_bash


def predict_writes(command, root, **env):
    predicted = analyzer.simulate_command(command, str(root), env).writes
    return {write.path.removeprefix(f"{root.as_posix()}/"): write for write in predicted}


@pytest.mark.parametrize(
    "command",
    [
        "sed -i 'N;s/OLD/NEW/' src/app/db.py",
        "perl -pi -e 's/TIMEOUT/NEW/ if $. > 1' src/app/db.py",
        "ruby -pi -e 'gsub(/OLD/, \"NEW\")' src/app/db.py",
        "awk -i inplace '{gsub(/OLD/, \"NEW\"); print}' src/app/db.py",
        "vim -c '%s/OLD/NEW/' -c wq src/app/db.py",
        "sd OLD NEW src/app/db.py",
        "node -e \"p='src/app/db.py'; fs.writeFileSync(p, read(p).replace('OLD', 'NEW'))\"",
        "python -c \"open('src/app/db.py', 'w').write(load().replace('OLD', 'NEW'))\"",
        "patch src/app/db.py <<EOF\n--- a\n+++ b\n@@ -1,2 +1,2 @@\n OLD\n-TIMEOUT = 10\n+NEW\nEOF",
        "echo NEW >> src/app/db.py && black src/app/db.py",
        "{ generate; echo NEW; cat src/app/db.py; } >> src/app/db.py",
    ],
)
def test_fragments_hold_inserted_text_but_no_existing_or_searched_text(template, command):
    write = predict_writes(command, template)["src/app/db.py"]
    assert (write.content, write.is_certain) == (None, True)
    assert [fragment.strip() for fragment in write.fragments] == ["NEW"]


@pytest.mark.parametrize(
    "command",
    [
        "find . -name '*.py' -exec sed -i 'N;s/a/b/' {} +",
        "find src -newer README.md -name db.py -delete",
        "pytest || rm src/app/db.py",
        "if pytest; then echo x > src/app/db.py; fi",
        "cp missing.py src/app/db.py",
        "black -l 100 src/app/db.py",
        "gofmt -w src/app/db.py",
        "pnpm exec prettier -w src/app/db.py",
        "command -v gen >/dev/null && echo found && gen > src/app/db.py",
        "! pytest && echo x >> src/app/db.py",
        "make; [[ -f stale ]] && rm src/app/db.py",
        "git diff --quiet && rm src/app/db.py",
        "pytest | grep -q failed && rm src/app/db.py",
        "rm -i src/app/db.py",
        "node -e \"fs.existsSync(p) || fs.writeFileSync('src/app/db.py', '')\"",
        "grep -n OLD README.md && echo x > src/app/db.py",
        "python -c 'import yaml' 2>/dev/null && echo x > src/app/db.py",
        "echo x > src/app/db.py; git add -N .; git checkout -- src",
        "python -c \"with mock.patch('builtins.open'): open('src/app/db.py', 'w')\"",
        "patch src/app/db.py <<EOF\n--- a\n+++ b\n@@ -1 +1 @@\n-OLD\n+NEW\nEOF",
        "node -e \"if (stale(1)) fs.writeFileSync('src/app/db.py', '')\"",
        "node -e \"if (a) { log(); fs.writeFileSync('src/app/db.py', '') }\"",
    ],
)
def test_a_file_that_only_may_change_is_not_certain(template, command):
    assert not predict_writes(command, template)["src/app/db.py"].is_certain


@pytest.mark.parametrize(
    "command",
    [
        "pytest && rm src/app/db.py",
        "python -c \"if bad(): sys.exit(1)\nopen('src/app/db.py', 'w')\"",
        "which black; make && echo x > src/app/db.py",
        "node -e \"if (bad) { throw 1 }; if (bad) exit(); fs.writeFileSync('src/app/db.py', '')\"",
        "generate > @/tmp.py; make && cp built.py src/app/db.py",
        "echo x > src/app/db.py; pytest || git checkout src",
        "ruby -e \"File.write('src/app/db.py', 'x')\"",
        "ruby -e \"File.open('src/app/db.py', 'a') { |f| f.puts 'x' }\"",
        "php -r \"file_put_contents('src/app/db.py', 'x');\"",
        "rsync -a README.md src/app/db.py",
        'wget -qO src/app/db.py "$URL"',
        "base64 -D -i README.md -o src/app/db.py",
        "sort src/app/db.py | sponge src/app/db.py",
    ],
)
def test_a_write_that_the_author_expects_is_certain(template, command):
    assert predict_writes(command, template)["src/app/db.py"].is_certain


@pytest.mark.parametrize(
    "command",
    [
        "black --check src",
        "black --diff src/app/db.py",
        "isort -c src",
        "npx prettier --check .",
        "npx eslint web --fix-dry-run",
        "gofmt -l .",
        "cargo fmt --all -- --check",
        "ruff check --fix --diff",
        "autopep8 src/app/db.py",
        "rsync -an src/ tests/",
        "git pull --rebase && git merge feature && git switch feature",
        "git stash && git pull && git stash pop",
        "git reset --hard origin/main",
        "echo x > $(somewhere)",
        "cd $(somewhere) && rm -rf src",
        "sh scripts/gen.sh",
        "echo 'never closed > src/app/db.py",
    ],
)
def test_no_write_is_claimed_and_the_tree_is_left_to_be_compared(template, command):
    assert analyzer.simulate_command(command, str(template), {}) == CommandEffects(
        runs_git="git " in command
    )


@pytest.mark.parametrize(
    ("command", "runs_git"),
    [
        ('sh -c "git stash -u"', True),
        ("/usr/bin/git pull", True),
        ("git --work-tree=. pull", True),
        ("gh pr checkout 7", True),
        ("direnv exec . git pull", True),
        ("test -e missing && git pull", True),
        ("echo git; make", False),
        ("git status && make", False),
    ],
)
def test_git_is_noticed_where_it_may_move_files(template, command, runs_git):
    assert analyzer.simulate_command(command, str(template), {}).runs_git == runs_git


@pytest.mark.parametrize(
    "command",
    [
        "./ls",
        "PATH=. ls",
        "GIT_EXTERNAL_DIFF=x git diff",
        "git -c core.pager=x log",
        "git commit -m x",
        "rg --pre x a",
        "awk 'BEGIN { system(\"x\") }'",
        "sed e README.md",
        "find . -exec x {} +",
        "ls | xargs x",
        "ls $(x)",
        "ls; x",
        "for f in *.md; do x; done",
        "mokata status",
    ],
)
def test_a_command_that_can_start_another_program_is_not_read_only(template, command):
    assert not analyzer.simulate_command(command, str(template), {}).is_read_only


@pytest.mark.parametrize(
    "command",
    [
        "cat > a.py <<'EOF'\nx = 1\nEOF",
        "echo x >> README.md && git status | head",
        "printf 'x\\n' | tee -a README.md",
        "cd src && sed -i s/TIMEOUT/LIMIT/ app/db.py",
        "mkdir -p docs && echo x > docs/a.md && touch docs/b.md",
        "mkdir docs",
        "cp README.md a.md; mv Makefile makefile.old; rm -f src/app/db.py",
        "apply_patch '*** Begin Patch\n*** Add File: a.py\n+x\n*** End Patch'",
    ],
)
def test_a_common_edit_is_predicted_completely(template, command):
    assert analyzer.simulate_command(command, str(template), {}).is_complete


@pytest.mark.parametrize(
    "command",
    [
        "echo x > a.py; make",
        "date > a.py",
        "echo x > a.py 2> errors",
        "sed -i s/absent/present/ README.md",
        "sed -i s/Demo/Shop/ README.md Makefile",
        "sed -i s/Demo/Shop/ link",
        "grep x README.md && echo x > a.py",
        "false && rm README.md; echo x > a.py",
        "cp README.md a.md && cat absent && rm a.md",
        "mkdir src && cd src; echo x > a.py",
        "mkdir new; cd new; echo x > a.py",
        "ls absent && name=b; echo x > a$name.py",
        "PATH=. cp README.md a.md",
        "./cp README.md a.md",
        "cp $ARGUMENTS",
        "cp --backup=numbered README.md Makefile",
        "rm -r src",
        "mv src lib",
        "ln -s README.md a.md",
        "chmod +x README.md",
        "git checkout web",
        "echo x > $(mktemp)",
        "mkdir .mokata/more",
        "echo x > 'D:/a.py'",
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="it makes a link")
def test_any_uncertainty_requires_a_tree_comparison(project, command):
    (project / "link").symlink_to("README.md")
    effects = analyzer.simulate_command(command, str(project), {})
    assert not (effects.is_complete or effects.is_read_only)


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("rm -rf .mokata", ".mokata"),
        ("rm -rf .moka*", ".mokata/manifest.json"),
        ("mv .mokata /tmp/aside", ".mokata"),
        ('rm -rf "$ROOT/.mokata"', ".mokata"),
        ("rm -f .mokata/temp_local/$(which-run).json", ".mokata/temp_local/?.json"),
        ("rm -r .venv", ".venv/bin/mokata-hook"),
        ("uv venv --clear", ".venv"),
        ("chmod -x .venv/bin/mokata-hook", ".venv/bin/mokata-hook"),
        ("chmod 000 .mokata/manifest.json", ".mokata/manifest.json"),
        ("chmod -R 000 .", ".mokata"),
        ("chmod 644 .venv/bin/*", ".venv/bin/mokata-hook"),
        ("find . -name '*.json' -exec chmod a-w {} +", ".mokata/manifest.json"),
        ("prettier --write .mokata/manifest.json", ".mokata/manifest.json"),
        ("pytest || git clean -fdx", ".mokata/temp_local/evidence.json"),
        ("find . -name '*.json' | xargs sed -i 's/{}/[]/'", ".mokata/manifest.json"),
        ("touch .mokata/manifest.json", ".mokata/manifest.json"),
        ("mkdir .mokata/temp_local/runs", ".mokata/temp_local/runs"),
        ("mkdir src/.mokata", "src/.mokata"),
        ("ln -sf /dev/null .mokata/manifest.json", ".mokata/manifest.json"),
        ("ln .mokata/manifest.json twin", ".mokata/manifest.json"),
        ("ln -s .mokata m; echo x > m/manifest.json", ".mokata/manifest.json"),
        ("cd .mokata; truncate -s0 temp_local/*", ".mokata/temp_local/evidence.json"),
        ("find . -name 'evidence*' -delete", ".mokata/temp_local/evidence.json"),
        ("git clean -fdx", ".mokata/temp_local/evidence.json"),
        ("git clean -fdX", ".mokata/temp_local/evidence.json"),
        ("git stash --all", ".mokata/temp_local/evidence.json"),
        ("sqlite3 .mokata/temp_local/m.db 'DELETE FROM facts'", ".mokata/temp_local/m.db"),
        ("jq 'del(.hooks)' .claude/settings.json > t; mv t .claude/settings.json", None),
    ],
)
def test_changes_to_mokata_itself_are_seen(project, command, path):
    assert (path or ".claude/settings.json") in predict_writes(command, project)


@pytest.mark.parametrize(
    "command",
    [
        "cat .mokata/manifest.json | jq .",
        "cp -r .mokata /tmp/copy-of-state",
        "chmod -R u+w .",
        "chmod -R go-w,u+r .",
        'chown -R "$(id -u)" .',
        "for f in $(find . -name 'manifest*'); do sed s/a/b/ $f > $f.t; mv $f.t $f; done",
        "find . -name '*.json' -exec chmod 644 {} +",
        "find . -name 'manifest*' -exec touch {} +",
        "find . -name 'manifest*' | xargs prettier --write",
        "find . -type f -name '*.lock' -empty -delete",
        "python -c \"for p in pathlib.Path('.').glob('.m*/*.json'): p.write_text(p.read_text())\"",
        "find . -name '*.json' | xargs sed -i 's/absent/present/'",
        "find . -name '*.json' -exec perl -pi -e 's/absent/present/' {} +",
        "find . -name __pycache__ -prune -exec rm -r {} +",
        "git clean -fdx -e .mokata -e .venv -e .claude",
        "sqlite3 .mokata/temp_local/m.db 'select * from facts'",
    ],
)
def test_reads_and_bulk_operations_report_no_write_to_mokata_state(project, command):
    assert [path for path in predict_writes(command, project) if not os.path.isabs(path)] == []


def test_git_changes_to_committed_state_are_reported_only_if_named(project):
    run_bash(
        "git add -A && git commit -qm state && echo >> .mokata/manifest.json", project, project
    )
    assert predict_writes("git stash", project) == {}
    assert list(predict_writes("git restore .mokata", project)) == [".mokata/manifest.json"]


@pytest.mark.parametrize(
    ("command", "path"),
    [
        (r"echo x > 'D:\my repo\src\café.py'", r"D:\my repo\src\café.py"),
        (r"echo x > D:\repo\a.py", r"D:\repo\a.py"),
        ("rm '/q/my repo/a.py'", "/q/my repo/a.py"),
        ("cd 'd:/my repo' && sed -i s/a/b/ a.py", "d:/my repo/a.py"),
    ],
)
@pytest.mark.skipif(os.name == "nt", reason="there these are ordinary paths")
def test_windows_spellings_pass_through(template, command, path):
    assert predict_writes(command, template)[path].is_certain


def test_a_script_in_the_temporary_directory_is_analyzed(template, tmp_path):
    (tmp_path / "fix.py").write_text("open('src/app/db.py', 'w').write('X = 1')")
    predicted = predict_writes(
        f"python {tmp_path.as_posix()}/fix.py", template, TMPDIR=tmp_path.as_posix()
    )
    assert predicted["src/app/db.py"].content == "X = 1"


def test_macos_sed_takes_its_suffix_as_a_separate_argument(template):
    predicted = predict_writes("sed -i '' 's/10/5/' src/app/db.py", template)
    assert [write.content for write in predicted.values()] == [DB]


def test_apply_patch_sees_what_the_line_has_written(template):
    patch = "*** Begin Patch\n*** Update File: a.py\n@@\n-1\n+2\n*** End Patch"
    predicted = predict_writes(f"echo 1 > a.py; apply_patch <<'EOF'\n{patch}\nEOF", template)
    assert predicted["a.py"].content == "2\n"


def test_a_stash_made_earlier_is_written_when_it_is_popped(project):
    before = (project / "web/src/cart.ts").read_text()
    run_bash("echo x > new.py && git stash -u -- web new.py", project, project)
    predicted = predict_writes("git stash pop", project)
    assert {path: write.content for path, write in predicted.items()} == {
        "web/src/cart.ts": before,
        "new.py": "x\n",
    }


@pytest.mark.parametrize(
    "command",
    [
        "git diff --output=made > /tmp/listed",
        "git show --outp=made | tee /tmp/listed",
        "git restore --source=--output=made .",
        "git restore --source=' --output=made' .",
        "git cherry-pick -- --output=made",
        "git stash apply -- --output=made",
        "git reset --hard -- --output=made",
    ],
)
def test_querying_git_writes_nothing(project, command):
    before = sorted(os.listdir(project))
    predict_writes(command, project)
    assert sorted(os.listdir(project)) == before


def test_line_ends_and_byte_order_marks_are_kept(tmp_path):
    (tmp_path / "a.py").write_bytes(b"\xef\xbb\xbfa = 1\r\nb = 2\r\n")
    predicted = predict_writes("sed -i s/2/3/ a.py", tmp_path.resolve())
    assert predicted["a.py"].content == "\ufeffa = 1\r\nb = 3\r\n"


def test_a_file_that_is_no_text_has_no_known_content(tmp_path):
    (tmp_path / "a.py").write_bytes(b"caf\xe9\n")
    root = tmp_path.resolve()
    assert predict_writes("echo x >> a.py", root)["a.py"] == FileWrite(
        f"{root}/a.py", fragments=("x",)
    )


def list_loaded_modules(commands, cwd):
    program = """
import os, sys
for name in ("re", "contextlib", "typing", "pathlib", "fnmatch"):  # `site` may have loaded them.
    sys.modules.pop(name, None)
from mokata_hooks.shell.analyzer import simulate_command
for command in sys.argv[1:]:
    simulate_command(command, os.getcwd(), {})
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program, *commands], cwd=cwd, text=True)
    assert "mokata_hooks.shell.simple_parser" in loaded.split()
    return set(loaded.split())


SLOW_MODULES = {"tree_sitter", "typing", "subprocess", "pathlib", "dataclasses", "ast", "fnmatch"}


def test_commands_that_show_no_write_load_no_slow_module_nor_regular_expressions(template):
    commands = [
        *("ls -la", "git status", "cat README.md | head", 'grep -rn "a b" src', "cd src && ls"),
        *("pytest -q 2>&1 | tail", "npm test", "mokata test", "uv run pytest", "cargo test"),
        *("sed -n 1,5p README.md", "python gen.py", "ls | sort | uniq", 'ls "${HOME}" $PWD'),
    ]
    assert list_loaded_modules(commands, template).isdisjoint(
        {*SLOW_MODULES, "re", "contextlib", "math"}
    )


def test_other_common_commands_load_neither_the_grammar_nor_slow_modules(template):
    commands = [
        *("rg x src/*", "cat > a.py <<'EOF'\nx\nEOF", "sed -i s/a/b/ README.md", "ls $(pwd)"),
        "git commit -m \"$(cat <<'EOF'\nIt's done (#1)\nEOF\n)\"",
    ]
    assert list_loaded_modules(commands, template).isdisjoint(SLOW_MODULES)
