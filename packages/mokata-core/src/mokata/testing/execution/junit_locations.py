"""Find the source of a JUnit test case. Each tool formats its names differently."""

import posixpath
import re
from itertools import product
from xml.etree.ElementTree import Element

from mokata.testing.registry import get_junit_dialect, list_junit_dialects
from mokata.testing.runner.load_errors import CaseLocation
from mokata.testing.runner.sources import ProjectSources

_PARAMETERIZED_NAME_PATTERN = re.compile(
    r"([\w$]+)(?:\([^()]*\)|\{[^{}]*\})? ?(?:\[(.*))?", re.DOTALL
)


class JUnitCaseLocator:
    def __init__(self, sources: ProjectSources, report_path: str) -> None:
        self.sources = sources
        self.report_path = report_path
        self._paths_by_name = sources.suite.tree.paths_by_name
        self._classes: dict[str, tuple[str, tuple[str, ...]]] = {}

    def locate_case(self, case: Element, suites: tuple[Element, ...], trace: str) -> CaseLocation:
        """Return the source location of `case`, which is nested in `suites`."""
        name = case.get("name", "").strip()
        labels = [suite.get("name", "") for suite in reversed(suites)]
        class_name = case.get("classname") or case.get("class") or ""
        hints = [
            element.get(key, "") for element in (case, *suites) for key in ("file", "filepath")
        ]
        for label in (class_name, *labels) if class_name else (name, *labels):
            path, classes = self._resolve_class(label)
            if path:
                return self._locate_in_class(path, classes, "" if label == name else name, trace)
        path = next(filter(None, map(self._resolve_file, (*hints, class_name, *labels))), "")
        path = (
            path
            or self._find_file_with_title(name)
            or self._find_file_with_title(name.rpartition(" ")[2])
        )
        if not path:
            return CaseLocation(
                class_name or next(filter(None, labels), self.report_path), (name or "unnamed",)
            )
        self.sources.test_files.add(path)
        return self._locate_by_title(path, [*reversed(labels), class_name], name)

    def _resolve_file(self, reported_path: str) -> str:
        path = (
            self.sources.get_relative_path(reported_path.replace("\\", "/"))
            if "." in reported_path
            else ""
        )
        if path and self.sources.read_text(path):
            return path
        candidates = self._paths_by_name.get(posixpath.basename(reported_path), ())
        return next((path for path in candidates if f"/{path}".endswith(f"/{reported_path}")), "")

    def _resolve_class(self, qualified_name: str) -> tuple[str, tuple[str, ...]]:
        """Return the file of a class, and its nested class names in that file."""
        if qualified_name not in self._classes:
            self._classes[qualified_name] = self._find_class(re.split(r"[.$]", qualified_name)[:50])
        return self._classes[qualified_name]

    def _find_class(self, parts: list[str]) -> tuple[str, tuple[str, ...]]:
        dialects = [dialect for dialect in list_junit_dialects() if dialect.has_class_paths]
        for count, dialect in product(range(len(parts), 0, -1), dialects):
            for extension in dialect.extensions:
                same_name_paths = self._paths_by_name.get(parts[count - 1] + extension, ())
                tail = "/" + "/".join(parts[:count]) + extension
                matching_paths = [path for path in same_name_paths if f"/{path}".endswith(tail)]
                # Such a class may be outside its package's directory, and is part of the test id.
                is_class = dialect.is_file_a_class
                if candidates := matching_paths or (same_name_paths if is_class else ()):
                    nearest = max(candidates, key=self._compute_proximity)
                    return nearest, tuple(parts[count - is_class :])
        return "", ()

    def _compute_proximity(self, path: str) -> int:
        """Two modules of a build may have a class of the same name. Each has its own reports."""
        return len(posixpath.commonpath([path, self.report_path]))

    def _locate_in_class(
        self, path: str, classes: tuple[str, ...], name: str, trace: str
    ) -> CaseLocation:
        is_class_name = re.split(r"[.$]", name)[-1] in classes[-1:]
        if is_class_name or name in ("", "initializationError", "classMethod"):
            return CaseLocation(path, ())
        match = _PARAMETERIZED_NAME_PATTERN.fullmatch(name)
        may_be_display_name = get_junit_dialect(path).is_file_a_class
        if match and (not may_be_display_name or match[1] in self.sources.read_text(path)):
            case = match[2] or ""
            return CaseLocation(
                path, (*classes, match[1]), case.removesuffix("]").replace("]", "", 1)
            )
        method = self._find_method_by_title(path, name, trace)
        return CaseLocation(
            path, (*classes, method or name), name if method and name[:1] == "[" else ""
        )

    def _find_method_by_title(self, path: str, title: str, trace: str) -> str:
        """Gradle reports JUnit 5's display names, which leave the method out."""
        text = self.sources.read_text(path)
        before, _, after = text.partition(f'@DisplayName("{title}")')
        sections = [after] if after else before.split("@ParameterizedTest")[1:]
        methods = [name for part in sections for name in re.findall(r"\bvoid (\w+)\(", part)[:1]]
        traced = [name for name in methods if f".{name}(" in trace]
        return (traced or methods)[0] if len(traced or methods) == 1 else ""

    def _find_file_with_title(self, title: str) -> str:
        """Return the only test file that contains `title`, or ""."""
        paths = self.sources.suite.tree.paths if len(title) > 2 else ()
        matches = [path for path in paths if title in self.sources.read_text(path)]
        return matches[0] if len(matches) == 1 else ""

    def _locate_by_title(self, path: str, containers: list[str], name: str) -> CaseLocation:
        text = self.sources.read_text(path)
        known_containers = tuple(
            label for label in dict.fromkeys(containers) if label and label in text
        )
        nested = tuple(re.split(r" > | \u203a |::", name, maxsplit=20))
        for names in (nested, (*known_containers, name), tuple(name.split("/", 1))):
            if located := self.sources.suite.locate_test(path, names):
                is_exact = " ".join(located.names) == " ".join(names)
                return CaseLocation(
                    path, located.names, "" if is_exact else names[-1], located.first_line
                )
        tests = [test for test in self.sources.suite.list_tests(path) if test.names[-1] == name]
        if len(tests) == 1:
            return CaseLocation(path, tests[0].names, "", tests[0].first_line)
        if name == path or name.endswith(f"/{path}"):
            return CaseLocation(path, ())
        return CaseLocation(path, (name or "unnamed",))
