"""Self-contained HTML reports of a selection and of a comparison."""

from metafs.reports.comparison import comparison_report, write_comparison_report
from metafs.reports.selection import selection_report, write_selection_report

__all__ = [
    "comparison_report",
    "selection_report",
    "write_comparison_report",
    "write_selection_report",
]
