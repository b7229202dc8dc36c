"""How often recall finds the line that answers a question.

    python benchmarks/recall_accuracy.py [--cases FILE] [--embedder NAME]

It uses only the documented Python API, so the Python of another implementation can run it too.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from mokata.config import Surface
from mokata.memory import EpisodicMemory, MemoryItem, MemoryStore

DEPTHS = (1, 5, 10)


def open_store(directory: str, embedder: str) -> MemoryStore:
    commands = [["init"]]
    if embedder:
        commands.append(["config", "set", "settings.memory.embedder", embedder])
    for command in commands:
        arguments = [sys.executable, "-m", "mokata", *command, "--yes"]
        subprocess.run(arguments, cwd=directory, check=True, capture_output=True)
    return MemoryStore.from_surface(Surface.load(directory))


def store_cases(store: MemoryStore, cases: Path) -> dict[str, list[tuple[str, str]]]:
    """Store every line, and return each question with the text that answers it."""
    questions: dict[str, list[tuple[str, str]]] = {"facts": [], "conversations": []}
    session = text = ""
    for line in cases.read_text(encoding="utf-8").splitlines():
        if line.startswith("= "):
            session = line[2:]
        elif line.startswith("? "):
            questions["facts" if session == "facts" else "conversations"].append((line[2:], text))
        elif line and session == "facts":
            subject, _, text = line.partition(": ")
            store.remember(MemoryItem.create(subject, text), assume_yes=True)
        elif line and session:
            EpisodicMemory(store).record(session, text := line, assume_yes=True)
    return questions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_name("recall_cases.txt"))
    parser.add_argument("--embedder", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        store = open_store(directory, options.embedder)
        searches = {"facts": store.recall_relevant, "conversations": EpisodicMemory(store).search}
        for name, questions in store_cases(store, options.cases).items():
            results = [
                (t, [h.item.value for h in searches[name](q, max(DEPTHS))]) for q, t in questions
            ]
            hit_counts = {k: sum(t in hits[:k] for t, hits in results) for k in DEPTHS}
            total = max(1, len(results))
            recalls = ", ".join(f"at {k}: {count / total:.2f}" for k, count in hit_counts.items())
            print(f"{name}, {len(questions)} questions: recall {recalls}")


if __name__ == "__main__":
    main()
