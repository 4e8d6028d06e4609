"""What is offered by everything that is tuned as it is used."""

from __future__ import annotations

from typing import Any

from lartune import _report
from lartune._plans import Path, Plans
from lartune._sparse import values_for


class Tuning:
    """A copy or a pickle calls the subclass with the matrix, the settings and `arguments`."""

    def __init__(self, plans: Plans, *arguments: Any) -> None:
        self._plans = plans
        self._arguments = arguments
        plans.plan(plans.matrix.data.dtype)  # which checks the matrix

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._plans.matrix, self._plans.settings, *self._arguments)

    @property
    def description(self) -> str:
        """The present kernel and ordering. Each further plan in use has a line of its own."""
        first = self._plans.plan(self._plans.matrix.data.dtype)
        others = (plan for plan in self._plans.made() if plan is not first)
        return "\n".join([first.description, *(f"{p.use}: {p.description}" for p in others)])

    def save(self, manifest: Path) -> None:
        """Adds the present choices to a manifest, which may be a new file."""
        self._plans.save(manifest)

    def update(self, matrix: Any) -> None:
        """Takes the values of a matrix with the same pattern, and keeps what was learnt."""
        self._plans.update(values_for(self._plans.matrix, matrix))

    def _repr_html_(self) -> str:
        return _report.html_of_plans(self._plans)
