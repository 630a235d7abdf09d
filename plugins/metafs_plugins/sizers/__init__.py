"""Built-in sizers."""

from metafs import hookimpl


@hookimpl
def metafs_sizers() -> dict[str, str]:
    return {
        "search": f"{__name__}.single:SingleSearch",
        "held-out": f"{__name__}.held_out:HeldOut",
    }
