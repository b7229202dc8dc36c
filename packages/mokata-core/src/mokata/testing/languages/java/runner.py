"""Run Maven and Gradle without cached results, and only on tests that the command includes."""

import os
import re
import shutil
from collections.abc import Iterable

from mokata.testing.runner.environment import PROBES_DIRECTORY, RunnerEnvironment
from mokata.testing.runner.interface import ProjectDirectory, TestRunner
from mokata.testing.runner.job import RunnerJob, SelectorSet
from mokata.testing.runner.parse_state import ParseState
from mokata.testing.runner.shims import quote_command
from mokata.testing.runner.sources import ProjectSources
lazy from mokata.testing.languages.java import build_output

_PROGRAM_TEMPLATE = (
    r"(?:^|(?<=[;&|(]))\s*(?:\w+=\S* +|(?:ba)?sh +)*(?:\S*/|\.\\)?{}w?(?:\.cmd|\.bat)?"
)
_MAVEN_PATTERN = _PROGRAM_TEMPLATE.format("mvn") + r"(?= )"
_GRADLE_PATTERN = _PROGRAM_TEMPLATE.format("gradle") + r"(?= )"
_FAILURE_MODE_PATTERN = r" (?:-f(?:f|ae|n)|--fail-(?:fast|at-end|never))(?!\S)"
_MAVEN_PROPERTIES = (
    "-Dmaven.test.failure.ignore=true",
    "-Dsurefire.skipAfterFailureCount=0",
    "-Dfailsafe.skipAfterFailureCount=0",
    "-Dmaven.build.cache.enabled=false",
)
_GRADLE_PROPERTIES = "-Dorg.gradle.caching=false -Dorg.gradle.continue=true"
_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
_SKIP_PUBLISH_PROPERTIES = ("-Dmaven.install.skip=true", "-Dmaven.deploy.skip=true")
_SUREFIRE_CLASS_PATTERN = r"Test\w*|\w*(?:Tests?|TestCase)"
_SUREFIRE_FILTER_PATTERN = (
    r"(?s)maven-surefire-plugin(?:(?!</plugin>).)*<(?:includes|excludes|suiteXml)"
)
_FILTER_PROPERTY_PATTERN = (
    r"-D((it\.)?test|groups|excludedGroups|skip(Tests|ITs)|(surefire|failsafe)\.\w+"
    r"|maven\.test\.skip(\.exec)?)"
)


class JvmRunner(TestRunner):
    other_command_pattern = "mvnw?|gradlew?"
    path_variables = ("CLASSPATH",)
    filter_variables = ("MAVEN_ARGS", "MAVEN_CONFIG")  # mvnw passes the second on as arguments.
    filter_options = frozendict.fromkeys(
        ("MAVEN_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"), _FILTER_PROPERTY_PATTERN
    )

    def detect_command(self, directory: ProjectDirectory) -> str:
        if directory.has_any("pom.xml"):
            return "./mvnw test" if directory.has_any("mvnw") else "mvn test"
        if directory.has_any(*_GRADLE_FILES):
            return "./gradlew test" if directory.has_any("gradlew") else "gradle test"
        return ""

    def configure_run(
        self, environment: RunnerEnvironment, sources: ProjectSources, selection: SelectorSet
    ) -> None:
        """Both tools read options from the JVM's properties too, whatever starts them."""
        options = _list_maven_properties(environment.job)
        if classes := _list_selected_classes(selection):
            environment.prepend_value("MOKATA_CLASSES", ",".join(classes))
            if _are_default_surefire_classes(classes, sources):
                options.append("-Dtest=" + ",".join(f"{name},{name}$*" for name in classes))
                options += ("-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false")
        environment.prepend_value("MAVEN_OPTS", " ".join(options), " ")
        # Behind a wrapper, Gradle gets no init script.
        if not _is_gradle_command(environment.job.command):
            environment.prepend_value("GRADLE_OPTS", _GRADLE_PROPERTIES, " ")

    def isolate_replay(self, environment: RunnerEnvironment, sources: ProjectSources) -> None:
        """Remove the classes that were copied as ignored files from the real project."""
        for pom in sources.list_files("pom.xml"):
            target = os.path.join(os.path.dirname(sources.get_absolute_path(pom)), "target")
            if os.path.islink(target):
                os.unlink(target)
            for name in ("classes", "test-classes", "maven-status"):
                shutil.rmtree(os.path.join(target, name), ignore_errors=True)

    def clear_caches(
        self, environment: RunnerEnvironment, sources: ProjectSources, reports: Iterable[str]
    ) -> None:
        """Without the init script, Gradle skips a task whose outputs are intact."""
        if _is_gradle_command(sources.job.command):
            return
        generated_reports = (
            path
            for path in reports
            if sources.get_relative_path(path) not in sources.suite.tree.paths
        )
        for directory in set(map(os.path.dirname, generated_reports)):
            if os.path.basename(os.path.dirname(directory)) == "test-results":
                shutil.rmtree(os.path.join(directory, "binary"), ignore_errors=True)

    def adapt_command(self, text: str, job: RunnerJob) -> str:
        """Add the options to each call as well, because a `.mavenrc` may reset MAVEN_OPTS."""
        if "mvn" not in text and "gradle" not in text:
            return text
        # On the base, one module's new tests do not compile, and its dependents must still run.
        maven = quote_command(
            ["--fail-never" if job.origin_root else "--fail-at-end", *_list_maven_properties(job)]
        )
        gradle = quote_command(
            ["--continue", "--init-script", os.path.join(PROBES_DIRECTORY, "init.gradle")]
        )
        for program, options in ((_MAVEN_PATTERN, maven), (_GRADLE_PATTERN, gradle)):
            calls = list(re.finditer(rf"({program})([^;&|]*)", text))
            for call in reversed(calls):
                rest = re.sub(_FAILURE_MODE_PATTERN, "", call[2])
                text = f"{text[: call.end(1)]} {options}{rest}{text[call.end() :]}"
        return text

    def parse_output(self, output: str, sources: ProjectSources, state: ParseState) -> None:
        if ".java" in output or "BUILD " in output:
            build_output.parse_build_output(output, sources, state)


def _is_gradle_command(command: str) -> bool:
    return "gradle" in command and bool(re.search(_GRADLE_PATTERN, command))


def _list_maven_properties(job: RunnerJob) -> list[str]:
    return [*_MAVEN_PROPERTIES, *(_SKIP_PUBLISH_PROPERTIES if job.origin_root else ())]


def _list_selected_classes(selection: SelectorSet) -> list[str]:
    """Return the selected classes, or none if any selector is not a Java file."""
    matches = [re.fullmatch(r"(?:.*/)?(\w+)\.java", path) for path in selection.names_by_path]
    return sorted({match[1] for match in matches if match}) if all(matches) else []


def _are_default_surefire_classes(classes: list[str], sources: ProjectSources) -> bool:
    """`-Dtest` overrides Surefire's own filter, and would make it run Failsafe's tests too."""
    has_filter = (
        re.search(_SUREFIRE_FILTER_PATTERN, sources.read_text(p))
        for p in sources.list_files("pom.xml")
    )
    has_default_names = all(re.fullmatch(_SUREFIRE_CLASS_PATTERN, name) for name in classes)
    return has_default_names and not any(has_filter)
