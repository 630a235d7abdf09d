"""Built-in filters."""

from metafs import hookimpl


@hookimpl
def metafs_filters() -> dict[str, str]:
    return {
        "f-test": f"{__name__}.f_test:FTest",
        "information-gain": f"{__name__}.information:InformationGain",
        "mrmr": f"{__name__}.information:MRMR",
        "relieff": f"{__name__}.relief:ReliefF",
        "relieff-printed": f"{__name__}.relief:Relief",
        "multi-filter": f"{__name__}.multi:MultiFilter",
        "ridge-elimination": f"{__name__}.elimination:RidgeElimination",
        "kernel-elimination": f"{__name__}.elimination:KernelElimination",
    }
