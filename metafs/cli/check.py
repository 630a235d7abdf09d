"""`metafs check`."""

from typing import Annotated

import typer

from metafs.cli.common import Plugins, console, load_plugins, print_table


def check(
    target: Annotated[
        str,
        typer.Argument(
            metavar="PLUGIN", help="A Python file, an installed plugin's name or a component's."
        ),
    ],
    plugin: Plugins = None,
) -> None:
    """Test a plugin's components for faults, and measure its operators' bias."""
    from metafs import testing

    load_plugins(plugin)
    reports = testing.check(target)
    print_table(
        ["Kind", "Name", "Result", "Origin bias", "Empty-mask bias"],
        [
            (one.kind, one.name, one.verdict, _figure(one.origin_bias), _figure(one.empty_bias))
            for one in reports
        ],
    )
    for report in reports:
        for line in report.faults or filter(None, [report.skipped]):
            console().print(f"{report.name}: {line}")
    if any(report.faults for report in reports):
        raise typer.Exit(1)


def _figure(bias: float | None) -> str:
    return "" if bias is None else f"{bias:+.2f}"
