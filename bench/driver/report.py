"""The saved results as Markdown tables, and the whole runs as a chart."""

from collections.abc import Iterator
from statistics import geometric_mean

from driver.host import Row

Groups = dict[str, dict[str, Row]]  # by group, and then by case
SPEED_UPS = "Timed", "Static", "Live"
RUN_COLOURS = {"First run": "#8bb8f5", "Second run": "#2f81f7", "Tuned ahead": "#3fa66b"}
LABELS = {"programs": "Program", "overhead": "Library"}
COLUMNS = {
    "programs": "Iterations|Without (s)|First run|Second run|Tuned ahead|Solve alone|Calls tuned"
    "|Tuning (s)",
    "spmv": "Nonzeros|Plan|Best peer (ms)|Timed|Static|Live",
    "sptrsv": "Nonzeros|Plan|Best peer (ms)|Timed|Static",
    "costs": "Plan|Tuning (s)|Static tuning (s)|Tuning's memory|Loading (products)|Plan's size",
    "rewriting": "Levels (CV), none|Levels (CV), heuristic|Levels (CV), policy"
    "|Speed, heuristic|Speed, policy",
}


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}" if value < 10 else f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def table(label: str, rows: dict[str, Row], columns: list[str]) -> str:
    lines = [[label, *columns], ["---"] * (1 + len(columns))]
    lines += [[name, *(cell(row[c]) for c in columns)] for name, row in rows.items()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def summary(rows: list[Row]) -> Row:
    means: Row = {"Count": len(rows)}
    for plan in (plan for plan in SPEED_UPS if plan in rows[0]):
        ratios = [row[plan] for row in rows]
        means |= {plan: geometric_mean(ratios), f"Least, {plan.lower()}": min(ratios)}
    return means


def operation_means(groups: Groups) -> dict[str, Row]:
    means = {}
    for group, rows in groups.items():
        for title in dict.fromkeys(title for row in rows.values() for title in row["raw"]):
            ratios = [row[title] for row in rows.values() if title in row]
            means[f"{title}: {group}"] = summary([{"Timed": ratio} for ratio in ratios])
    return means


def tables(part: str, groups: Groups) -> Iterator[str]:
    """Of a race, each group's means and then the large matrices. Of another part, every case."""
    groups = {group: {n: row for n, row in rows.items() if row} for group, rows in groups.items()}
    groups = {group: rows for group, rows in groups.items() if rows}
    if groups and part in ("spmv", "spmm", "sptrsv", "floats"):
        means = {group: summary(list(rows.values())) for group, rows in groups.items()}
        means = operation_means(groups) if part == "floats" else means
        yield table("Matrices", means, list(next(iter(means.values()))))
    if part == "floats":
        return
    if part in ("spmv", "spmm", "sptrsv", "costs"):
        groups = {group: rows for group, rows in groups.items() if group == "large"}
    cases = {
        name + (f" ({group})" if len(groups) > 1 else ""): row
        for group, rows in groups.items()
        for name, row in rows.items()
    }
    if cases:
        columns = COLUMNS[part].split("|") if part in COLUMNS else [*next(iter(cases.values()))]
        label = f"Matrix ({next(iter(groups))})" if len(groups) == 1 else "Matrix"
        yield table(LABELS.get(part, label), cases, columns)


def bars(row: Row, unit: float) -> str:
    return "".join(
        f'<rect y="{13 * i}" width="{row[run] * unit:.0f}" height="12" fill="{colour}"/>'
        f'<text x="{max(row[run], 1) * unit + 6:.0f}" y="{13 * i + 10}" font-size="12">'
        f"{row[run]:.2f}&#215;</text>"
        for i, (run, colour) in enumerate(RUN_COLOURS.items())
    )


def chart(rows: dict[str, Row]) -> str:
    """It has no background, and its colours stand out from both white and black."""
    names = sorted(rows, key=lambda name: -rows[name]["Second run"])
    longest = max(1, *(row[run] for row in rows.values() for run in RUN_COLOURS))
    left, unit, bottom = 340, 340 / longest, 60 + 50 * len(names)
    legend = "".join(
        f'<rect x="{205 + 120 * i}" y="36" width="12" height="12" fill="{colour}"/>'
        f'<text x="{222 + 120 * i}" y="47">{run}</text>'
        for i, (run, colour) in enumerate(RUN_COLOURS.items())
    )
    groups = "".join(
        f'<g transform="translate({left} {66 + 50 * i})">'
        f'<text x="-10" y="24" text-anchor="end">{name}</text>{bars(rows[name], unit)}</g>\n'
        for i, name in enumerate(names)
    )
    return f"""<svg xmlns="http://www.w3.org/2000/svg" width="750" height="{bottom + 28}"
 viewBox="0 0 750 {bottom + 28}" font-family="Helvetica, Arial, sans-serif" font-size="14"
 fill="#757e88"><text x="375" y="22" text-anchor="middle" font-size="16"
 font-weight="bold">Speed-up of the whole run, from start to exit</text>
{legend}
{groups}<path d="M{left + unit:.0f} 60V{bottom + 4}" stroke="#d9822b" stroke-width="2"/>
<text x="{left + unit:.0f}" y="{bottom + 20}" text-anchor="middle">without lartune</text></svg>
"""
