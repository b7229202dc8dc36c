import subprocess
import sys

import pytest

from mokata.verification.evidence.file_access import observe_opens


@pytest.mark.skipif(sys.platform != "linux", reason="inotify requires Linux")
def test_a_file_that_a_subprocess_opens_or_that_cannot_be_watched_counts_as_opened(tmp_path):
    for name in ("read.md", "unread.md"):
        (tmp_path / name).touch()
    with observe_opens(str(tmp_path), ["read.md", "unread.md", "absent.md"]) as opened_paths:
        subprocess.run(["cat", "read.md"], cwd=tmp_path, check=True)
    assert opened_paths == {"read.md", "absent.md"}


def test_every_file_counts_as_opened_without_inotify(tmp_path, monkeypatch):
    (tmp_path / "unread.md").touch()
    monkeypatch.setattr(sys, "platform", "darwin")
    with observe_opens(str(tmp_path), ["unread.md"]) as opened_paths:
        pass
    assert opened_paths == {"unread.md"}
