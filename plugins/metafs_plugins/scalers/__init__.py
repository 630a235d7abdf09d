"""Built-in scalers."""

from metafs import hookimpl


@hookimpl
def metafs_scalers() -> dict[str, str]:
    return {
        "min-max": f"{__name__}.plain:MinMax",
        "standard": f"{__name__}.plain:Standard",
        "soft-clip": f"{__name__}.soft_clip:SoftClip",
    }
