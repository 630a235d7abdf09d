"""Array types, named for what they hold."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[Any]
