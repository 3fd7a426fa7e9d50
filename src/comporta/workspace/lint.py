"""Lints the files, and places each finding at its line."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from comporta.lint.rules import lint
from comporta.lint.shapes import unknown
from comporta.model.errors import InvalidError, NotFoundError
from comporta.model.findings import Finding
from comporta.model.i18n import _
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Header
from comporta.model.values import Value
from comporta.workspace.files import Issue, ResourceFile, issue_at, read_file, read_files
from comporta.workspace.folder import WorkspaceFolder
from comporta.workspace.yaml_text import Place


class FileIssues(Value):
    path: str
    issues: list[Issue]


class Report(Value):
    error_count: int
    warning_count: int
    results: list[FileIssues]


class LintError(InvalidError):
    def __init__(self, report: Report, advice: str = "") -> None:
        first = next(issue for result in report.results for issue in result.issues if issue.severity == "error")
        cause = f"{first.path}:{first.line}:{first.column}: {first.message}"
        if report.error_count > 1:
            cause += " " + _("(and {count} more)", count=report.error_count - 1)
        super().__init__(cause, advice)
        self.report = report


def report(files: list[ResourceFile], findings: Iterable[Finding], others: Iterable[ResourceFile] = ()) -> Report:
    """The report on `files`. A finding on another resource is placed in `others`, or under its reference."""
    issues = {file.path: [*file.issues, *_unknown_in_header(file)] for file in files}
    by_ref = {file.ref: file for file in (*others, *files) if not file.issues}
    for finding in findings:
        file = by_ref.get(finding.ref)
        issue = file.locate(finding) if file else issue_at(str(finding.ref), Place(), finding)
        issues.setdefault(issue.path, []).append(issue)
    results = [
        FileIssues(path=path, issues=sorted(found, key=lambda issue: (issue.line, issue.column)))
        for path, found in sorted(issues.items())
    ]
    severities = [issue.severity for result in results for issue in result.issues]
    return Report(error_count=severities.count("error"), warning_count=severities.count("warning"), results=results)


def _unknown_in_header(file: ResourceFile) -> list[Issue]:
    if file.issues or file.ref is None:
        return []
    found = unknown(file.ref, Header.model_validate(file.header.value))
    return [replace(file, document=file.header).locate(each) for each in found]


def readable(file: ResourceFile) -> ResourceFile:
    if file.issues:
        raise LintError(report([file], []))
    return file


def lint_files(files: list[ResourceFile], chosen: list[ResourceFile]) -> Report:
    resources = ResourceSet({file.ref: {} if file.issues else file.body for file in files if file.ref})
    return report(chosen, lint(resources, [file.ref for file in chosen if file.ref and not file.issues]))


def lint_workspace(folder: WorkspaceFolder, path: Path | None = None) -> Report:
    """Reports on the files under `path`. All are read, since they refer to each other."""
    files = read_files(folder)
    if path is None:
        return lint_files(files, files)
    target = (path if path.exists() else folder.root / path).resolve()
    if not target.exists():
        raise NotFoundError(_("{path} does not exist.", path=path), _("Name a resource file or a folder."))
    chosen = [file for file in files if (folder.root / file.path).resolve().is_relative_to(target)]
    if not chosen and target.is_file():
        chosen = [read_file(folder, str(target))]
    return lint_files([*files, *chosen], chosen)
