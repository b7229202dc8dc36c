import pytest

from mokata.workflow.suggestions import SuggestionContext, suggest_skills


def list_suggested_skills(**facts):
    return [
        suggestion.skill for suggestion in suggest_skills(None, None, SuggestionContext(**facts))
    ]


@pytest.mark.parametrize(
    ("facts", "skills"),
    [
        ("", "brainstorm spec"),
        ("fresh", "brainstorm spec"),
        ("spec", "test"),
        ("spec failing_test", "develop"),
        ("spec failing_test implementation", "develop"),
        ("spec implementation", "review"),
        ("diff", "review"),
        ("bug stacktrace", "debug bug"),
        ("perf", "optimize"),
    ],
)
def test_each_situation_has_its_skill(facts, skills):
    assert list_suggested_skills(**dict.fromkeys(facts.split(), True)) == skills.split()


@pytest.mark.parametrize(
    ("intent", "skill"),
    [
        ("the export is really slow", "optimize"),
        ("fix the wrong total", "bug"),
        ("it crashes with a traceback", "debug"),
        ("I have a merge conflict", "git"),
        ("is this modal accessible?", "frontend-a11y"),
        ("Removing a legacy column", "deprecation"),
        ("remember that we never use floats", "onboard"),
    ],
)
def test_intent_finds_its_skill_first(intent, skill):
    assert list_suggested_skills(intent=intent)[0] == skill


def test_words_that_mean_nothing_suggest_nothing():
    assert list_suggested_skills(intent="what about the zebra") == []
