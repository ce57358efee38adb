"""What checking again after an edit gives. It has no verdict, as not all of it was executed."""

from pydantic import Field

from .frozen import Frozen
from .report import ASIDES, Check, Finding, Report, RequirementResult

CARRIED = "Carried over: it passed before an edit that cannot affect it, and was not run again."


class Recheck(Frozen):
    assumed: Report
    """With the earlier result in place of each that is carried. It is never stored as a report."""
    carried: tuple[str, ...] = ()
    """The names of checks, the ids of requirements, and the keys of `ASIDES`."""
    narrowed: dict[str, str] = Field(default_factory=dict)
    """By a check's name, the only part of it that ran. The rest of it is carried."""

    @property
    def is_full(self) -> bool:
        return not (self.carried or self.narrowed)

    @property
    def ran(self) -> list[Check]:
        """The checks that are not carried, also those of the containers and the environment."""
        report, carried = self.assumed, self.carried
        checks = (*report.checks, *(report.environment.checks if report.environment else ()))
        # The containers' go as one, and share names with the project's own.
        last = report.containers.checks if report.containers and "containers" not in carried else ()
        return [*(check for check in checks if check.name not in carried), *last]

    @property
    def retried(self) -> list[RequirementResult]:
        return [need for need in self.assumed.requirements if need.id not in self.carried]

    @property
    def carried_titles(self) -> list[str]:
        report, carried = self.assumed, self.carried
        checks = (*report.checks, *(report.environment.checks if report.environment else ()))
        return [
            *(check.title for check in checks if check.name in carried),
            *(f"{n.id}, {n.status}: {n.text}" for n in report.requirements if n.id in carried),
            *(["The checks of its containers"] if "containers" in carried else []),
        ]

    @property
    def executed(self) -> Report:
        """What was not run in full has not passed, so the verdict is `unchecked` at best."""
        report = self.assumed
        unproven = {"status": "unproven", "reason": CARRIED}
        changes: dict[str, object] = {
            "checks": tuple(map(self._as_executed, report.checks)),
            "requirements": tuple(
                need.model_copy(update=unproven) if need.id in self.carried else need
                for need in report.requirements
            ),
        }
        for name in ASIDES:
            if (aside := getattr(report, name)) is None:
                continue
            checks = tuple(map(self._as_executed, aside.checks))
            if name in self.carried:
                unchecked = {"status": "unchecked", "summary": CARRIED, "checks": ()}
                changes[name] = aside.model_copy(update=unchecked)
            elif name == "environment" and checks != aside.checks:
                status = "failed" if aside.status == "failed" else "unchecked"
                changes[name] = aside.model_copy(update={"status": status, "checks": checks})
        return report.model_copy(update=changes)

    def _as_executed(self, check: Check) -> Check:
        is_part = check.name in self.narrowed and check.status == "passed"
        if check.name not in self.carried and not is_part:
            return check
        why = Finding(message=CARRIED)
        return Check(name=check.name, title=check.title, status="skipped", findings=(why,))
