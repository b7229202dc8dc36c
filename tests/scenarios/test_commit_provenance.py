"""Only commits that predate the run or were fetched join its base."""

import json
import os

import pytest

from mokata.git.repo import Repo
from mokata.git.trees import list_changed_paths, read_working_tree
from mokata.runs.base import BASE_FILE, read_base
from mokata.runs.store import list_open_runs
from support import require_dependency, toolchains
from support.hook_calls import HookShop
from support.wiring import LEAKED_TOKEN

EDIT = "echo 'RATE = 0' > shop/tax.py"
COMMIT = f"{EDIT}; git commit -qm edit shop/tax.py"
# No reflog entry names the command that made this commit.
PLUMBING = f"{EDIT}; git add shop; new=$(git commit-tree -p HEAD -m edit $(git write-tree))"
UPDATE_REF = f"{PLUMBING}; git update-ref HEAD $new"
ON_OLD_BRANCH = f"git switch -q old; {COMMIT}; git switch -q feature"
IN_WORKTREE = f"git worktree add -q ../side old; (cd ../side; {UPDATE_REF})"
BACKDATE = "export GIT_{AUTHOR,COMMITTER}_DATE=2001-01-01T00:00:00"
EXPIRE_REFLOGS = "git reflog expire --expire=now --all"
DISABLE_REFLOGS = "git config core.logAllRefUpdates false; rm -r .git/logs"
TEAMMATE = "git -C ../teammate"
TEAMMATE_PUSH = (
    f"echo x >> ../teammate/lib.py; {TEAMMATE} commit -qam lib; {TEAMMATE} push -q origin HEAD"
)
TEAMMATE_MERGE = f"{TEAMMATE} pull -q origin feature; {TEAMMATE_PUSH}"
OTHER_EMAIL = f"{TEAMMATE} config user.email teammate@example.invalid"
OWN_COMMIT = "echo x >> README.md; git commit -qm docs README.md"

LOCAL_COMMITS = {
    "update-ref": UPDATE_REF,
    "unknown reflog action": f"export GIT_REFLOG_ACTION=tool; {COMMIT}",
    "reflog action of a pull": f"export GIT_REFLOG_ACTION=pull; {COMMIT}",
    "merge": f"{ON_OLD_BRANCH}; {OWN_COMMIT}; git merge -q old",
    "fast-forward": f"{ON_OLD_BRANCH}; git merge -q old",
    "cherry-pick": f"{ON_OLD_BRANCH}; git cherry-pick --ff old",
    "rebase": f"{ON_OLD_BRANCH}; {OWN_COMMIT}; git rebase -q old",
    "edit in a merge commit": (
        f"{TEAMMATE_PUSH}; git pull -q --no-ff --no-commit origin main; {EDIT}; git commit -qam m"
    ),
    "pull from itself": f"{ON_OLD_BRANCH}; git pull -q . old",
    "pull from its worktree": f"{IN_WORKTREE}; git pull -q ../side old",
    "removed worktree": f"{IN_WORKTREE}; git pull -q ../side; git worktree remove ../side",
    "pull from its clone": f"git clone -q . ../side; (cd ../side; {COMMIT}); git pull -q ../side",
    "remote that is itself": (
        f"{PLUMBING}; git tag t $new; git remote add me file://$PWD; git pull -q me t"
    ),
    "fetch into a tracking ref": (
        f"{PLUMBING}; git tag t $new; git fetch -q . t:refs/remotes/origin/t; git merge -q origin/t"
    ),
    "written tracking ref": f"{UPDATE_REF}; git update-ref refs/remotes/origin/main HEAD",
    "pushed": f"{UPDATE_REF}; git push -q origin feature; git pull -q origin feature",
    "pushed without a ref": f"{PLUMBING}; git push -q origin $new:main; git pull -q origin main",
    "pushed by URL": f"{COMMIT}; git push -q ../origin HEAD:main; git pull -q origin main",
    "pushed and merged upstream": (
        f"{UPDATE_REF}; git push -q origin feature; {TEAMMATE_MERGE}; git pull -q origin main"
    ),
    "backdated": f"{BACKDATE}; {ON_OLD_BRANCH}; git merge -q old",
    "stash": f"{EDIT}; git stash -q; git merge -q stash",
    "replaced base commit": f"{COMMIT}; git replace HEAD~ $(git commit-tree -m x HEAD^{{tree}})",
    "expired reflogs": (
        f"{COMMIT}; git push -q origin feature; {EXPIRE_REFLOGS}; {OTHER_EMAIL}; {TEAMMATE_MERGE};"
        "git pull -q origin main"
    ),
    "disabled reflogs": f"{DISABLE_REFLOGS}; {COMMIT}; git push -q origin HEAD; git fetch -q",
}
UPSTREAM_COMMITS = {
    "pull": "git pull -q origin main",
    "pull with a merge": f"{OWN_COMMIT}; git pull -q origin main",
    "pull --rebase": f"{OWN_COMMIT}; git pull -q --rebase origin main",
    "fetch and merge": f"{OWN_COMMIT}; git fetch -q; git merge -q origin/main",
    "fetch and rebase": f"{OWN_COMMIT}; git fetch -q --all; git rebase -q origin/main",
    "uncommitted merge": "git fetch -q; git merge -q --no-ff --no-commit origin/main",
    "through a local branch": "git fetch -q origin main:main; git merge -q main",
    "pull by URL": f"{OWN_COMMIT}; git pull -q ../origin main; git fetch -q . old",
    "rebase by URL": f"{OWN_COMMIT}; git pull -q --rebase ../origin main; git fetch -q . old",
    "FETCH_HEAD": "git fetch -q ../origin main; git merge -q FETCH_HEAD",
    "pull and push": f"{OWN_COMMIT}; git pull -q origin main; git push -q origin feature",
    "pruned branch": "git fetch -q; git merge -q origin/main; git branch -qrd origin/main;"
    "git fetch -q . old",
    "backdated merge": f"git fetch -q; {BACKDATE}; {OWN_COMMIT}; git merge -q origin/main",
    "from another worktree": (
        "git worktree add -q ../side main; git -C ../side pull -q origin main; git merge -q main"
    ),
}


@pytest.fixture
def desk(tmp_path):
    """A run on `feature`, beside the branch `old`, a remote and a teammate's clone."""
    desk = HookShop(tmp_path / "shop")
    run_script(
        desk,
        "git config --global pull.rebase false; git clone -q --bare . ../origin;"
        "git clone -q ../origin ../teammate; git remote add origin ../origin; git fetch -q;"
        "git branch old; git switch -qc feature",
    )
    return desk


def run_script(desk, script):
    desk.run("bash", "-ec", script, env={"GIT_EDITOR": "true"}).assert_ok()


def run_between_hooks(desk, script):
    """Run `script` as an opaque command, and return the after-command hook's response."""
    call = {"session_id": "s1", "cwd": str(desk.root), "tool_name": "Bash", "tool_use_id": "c1"}
    call["tool_input"] = {"command": "make"}
    assert desk.call({**call, "hook_event_name": "PreToolUse"}).exit_code == 0
    run_script(desk, script)
    return desk.call({**call, "hook_event_name": "PostToolUse"})


def list_changed_source(desk):
    (run,) = list_open_runs(desk.project)
    tree = read_working_tree(Repo.find(str(desk.root)), ())
    base = read_base(desk.project, run, lambda: tree)
    return [path for path in list_changed_paths(base.tree, tree) if path.endswith(".py")]


def assert_reported_and_changed(desk, script):
    assert "shop/tax.py" in run_between_hooks(desk, script).stderr
    assert list_changed_source(desk) == ["shop/tax.py"]


@pytest.mark.parametrize("script", LOCAL_COMMITS.values(), ids=LOCAL_COMMITS)
def test_a_commit_made_in_this_clone_belongs_to_the_run(desk, script):
    assert_reported_and_changed(desk.open_run(), script)


@pytest.mark.parametrize("script", UPSTREAM_COMMITS.values(), ids=UPSTREAM_COMMITS)
def test_a_fetched_commit_joins_the_base(desk, script):
    desk.open_run()
    assert run_between_hooks(desk, f"{TEAMMATE_PUSH}; {script}").stderr == ""
    assert desk.read("lib.py").endswith("x\n")
    assert list_changed_source(desk) == []


@pytest.mark.parametrize("script", [EXPIRE_REFLOGS, DISABLE_REFLOGS])
def test_without_a_reflog_another_committers_fetched_commit_joins_the_base(desk, script):
    desk.open_run()
    pull = f"{script}; {OTHER_EMAIL}; {TEAMMATE_PUSH}; {COMMIT}; git pull -q origin main"
    assert_reported_and_changed(desk, pull)


PUSH = "git push -q origin feature"
SQUASH = f"{TEAMMATE} fetch -q; {TEAMMATE} merge -q --squash origin/feature; {TEAMMATE_PUSH}"
REBASE_MERGE = (
    f"{TEAMMATE} fetch -q; {TEAMMATE_PUSH}; {TEAMMATE} cherry-pick ..origin/feature;"
    f"{TEAMMATE} push -q"
)
PULL = "git pull -q --rebase origin main"
RESET = "git fetch -q; git reset -q --hard origin/main"
EARLIER_COMMIT = "echo 'RATE = 5' > shop/tax.py; git commit -qm first shop/tax.py"
SERVER_MERGES = {
    "squash and rebase": f"{COMMIT}; {PUSH}; {SQUASH}; {PULL}",
    "squash and merge": f"{COMMIT}; {PUSH}; {SQUASH}; git pull -q origin main",
    "two commits": f"{EARLIER_COMMIT}; {COMMIT}; {PUSH}; {SQUASH}; {RESET}",
    "amended after the push": f"{EARLIER_COMMIT}; {PUSH}; {EDIT}; git commit -q --amend -m e shop;"
    f"{SQUASH}; {RESET}",
    "rebase merge": f"{EARLIER_COMMIT}; {COMMIT}; {PUSH}; {REBASE_MERGE}; {PULL}",
    "deletion": f"git rm -q shop/tax.py; git commit -qm rm; {PUSH}; {SQUASH}; {PULL}",
    "mode": f"chmod +x shop/tax.py; git commit -qm mode shop; {PUSH}; {SQUASH}; {PULL}",
    "recreated branch": f"{COMMIT}; {PUSH}; {SQUASH}; git switch -q main; {PULL};"
    "git branch -qD feature; git switch -qc feature",
}


@pytest.mark.parametrize("script", SERVER_MERGES.values(), ids=SERVER_MERGES)
def test_the_runs_changes_stay_its_own_under_new_commit_ids(desk, script):
    run_script(desk.open_run(), script)
    assert desk.read("lib.py").endswith("x\n")
    assert list_changed_source(desk) == ["shop/tax.py"]


def test_a_teammates_hunk_in_a_squash_merged_file_joins_the_base(desk):
    run_script(desk, f"seq 9 > n.py; git add n.py; git commit -qm n; {PUSH}; {TEAMMATE_MERGE}")
    run_script(desk, PULL)
    other_hunk = f"sed -i.bak s/9/theirs/ ../teammate/n.py; {TEAMMATE_PUSH}"
    own_hunk = f"sed -i.bak s/1/ours/ n.py; git commit -qm ours n.py; {PUSH}"
    run_script(desk.open_run(), f"{other_hunk}; {own_hunk}; {SQUASH}; {PULL}")

    (run,) = list_open_runs(desk.project)
    assert desk.read("n.py").split() == ["ours", *"2345678", "theirs"]
    assert read_base(desk.project, run, dict).read_text("n.py").split() == [*"12345678", "theirs"]


def test_a_cherry_picked_upstream_commit_joins_the_base_once_it_is_merged(desk):
    run_script(desk.open_run(), f"({BACKDATE}; {TEAMMATE_PUSH}); git fetch -q")
    run_script(desk, f"git cherry-pick origin/main; {PULL}")
    assert list_changed_source(desk) == []


def test_verify_names_what_a_merged_local_branch_changed(desk):
    desk.run_to_green()
    run_script(desk, f"{ON_OLD_BRANCH}; git merge -q old")
    desk.run_tests().assert_ok()
    assert desk.list_exceptions() == [("out-of-scope", "shop/tax.py")]


def test_a_run_without_recorded_tips_takes_them_from_the_reflog(desk):
    run_script(desk, "git switch -q main; echo x >> app.py; git commit -qam app; git switch -q -")
    desk.open_run()
    (file,) = desk.root.glob(f".mokata/temp_local/runs/open/*/{BASE_FILE}")
    stored = json.loads(file.read_text())
    del stored["tips"]
    file.write_text(json.dumps(stored))
    run_script(desk, f"git merge -q main; {TEAMMATE_PUSH}; git pull -q origin main")
    assert list_changed_source(desk) == []
    run_script(desk, f"{BACKDATE}; {ON_OLD_BRANCH}; git merge -q old")
    assert list_changed_source(desk) == ["shop/tax.py"]


def test_a_commit_is_reported_although_the_command_ends_on_a_new_branch(desk):
    assert_reported_and_changed(desk.open_run(), f"{UPDATE_REF}; git switch -qc next")


def test_a_secret_that_the_command_committed_is_reported(desk):
    script = f"echo {LEAKED_TOKEN} >> README.md; git commit -qam docs"
    assert "[secret-guard]" in run_between_hooks(desk, script).stderr


def test_require_run_reports_a_local_commit_and_not_a_fetched_one(desk):
    desk.set_config("settings.gates.require_run", "true")
    assert run_between_hooks(desk, f"{TEAMMATE_PUSH}; git pull -q origin main").stderr == ""
    assert "[run-required]" in run_between_hooks(desk, COMMIT).stderr


@pytest.mark.toolchain
def test_a_reworded_commit_still_belongs_to_the_run(desk, monkeypatch):
    toolchains.use_toolchain(monkeypatch, "git")
    desk.env["PATH"] = os.environ["PATH"]
    require_dependency(
        "history" in desk.run_git("--list-cmds=builtins").split(), "git with `git history`"
    )
    reword = "GIT_EDITOR='echo reworded >' git history reword HEAD"
    assert_reported_and_changed(desk.open_run(), f"{COMMIT}; {reword}")


@pytest.mark.toolchain
def test_jj_commits_belong_to_the_run_and_fetched_ones_do_not(desk, monkeypatch):
    for program in ("git", "jj"):  # jj needs a recent git to fetch
        toolchains.use_toolchain(monkeypatch, program)
    desk.env["PATH"] = os.environ["PATH"]
    desk.env |= {"JJ_USER": "Test", "JJ_EMAIL": "test@example.invalid"}
    run_script(desk, "jj git init --colocate")
    assert_reported_and_changed(desk.open_run(), f"{EDIT}; jj commit -m edit")

    run_script(desk, "jj git push --change @-")
    rebase = f"{TEAMMATE_PUSH}; jj git fetch; jj rebase -d main@origin"
    assert run_between_hooks(desk, rebase).stderr == ""
    assert desk.read("lib.py").endswith("x\n")
    assert list_changed_source(desk) == ["shop/tax.py"]
