# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Name the phases of a program for "cspmu stat --regions" and "cspmu record".

    with cspmu.region("solve"):
        ...

    @cspmu.region("write output")
    def write(): ...

    @cspmu.region            # named after the function
    def assemble(): ...

The markers do nothing unless cspmu is measuring. This file needs only libcspmu.so.1, so it can be
copied into any environment.
"""

import ctypes
import functools
import inspect
import os
from typing import Any, Callable, TypeVar, Union, cast, overload

__all__ = ["Region", "region", "region_begin", "region_end"]

MAX_NAME_BYTES = 255
# Installing outside /usr puts the whole path here.
_LIBRARY = "libcspmu.so.1"

_Function = TypeVar("_Function", bound=Callable[..., Any])
_library = ctypes.CDLL(_LIBRARY, use_errno=True)
_begin, _end = _library.cspmu_region_begin, _library.cspmu_region_end
_begin.argtypes = _end.argtypes = [ctypes.c_char_p]


def _encode(name: str) -> bytes:
    """Check the name here, so that a bad one shows even when nothing is measuring."""
    text = str.encode(name, "utf-8", "surrogateescape")
    if not 0 < len(text) <= MAX_NAME_BYTES or b"\0" in text:
        raise ValueError(f"a region's name must have 1 to {MAX_NAME_BYTES} bytes, and no NUL: "
                         f"{name!r}")
    return text


def _call(marker: Callable[[bytes], int], name: str) -> None:
    if marker(_encode(name)):
        error = ctypes.get_errno()
        raise OSError(error, f"region {name!r}: {os.strerror(error)}")


def region_begin(name: str) -> None:
    """Enter a region. Raises OSError where cspmu_region_begin() fails."""
    _call(_begin, name)


def region_end(name: str) -> None:
    """Leave a region. While measuring, raises OSError (ENOENT) if this process is not in it."""
    _call(_end, name)


class Region:
    """A context manager and decorator. A failed marker raises nothing here: cspmu warns of it."""

    def __init__(self, name: str) -> None:
        self._name = _encode(name)

    def __enter__(self) -> None:
        _begin(self._name)

    def __exit__(self, *exception: object) -> None:
        _end(self._name)

    def __call__(self, function: _Function) -> _Function:
        """Calling a coroutine or generator runs none of it, so the region lasts until it ends."""
        def plain(*args: Any, **keywords: Any) -> Any:
            with self:
                return function(*args, **keywords)

        def generator(*args: Any, **keywords: Any) -> Any:
            with self:
                return (yield from function(*args, **keywords))

        async def coroutine(*args: Any, **keywords: Any) -> Any:
            with self:
                return await function(*args, **keywords)

        if inspect.isasyncgenfunction(function):
            raise TypeError('use "with cspmu.region(...)" inside an asynchronous generator')
        wrapper = (coroutine if inspect.iscoroutinefunction(function)
                   else generator if inspect.isgeneratorfunction(function) else plain)
        return cast(_Function, functools.wraps(function)(wrapper))


@overload
def region(name: str) -> Region: ...
@overload
def region(name: _Function) -> _Function: ...


def region(name: Union[str, _Function]) -> Union[Region, _Function]:
    """Make a region for "with", or decorate a function, which names the region by default."""
    if isinstance(name, str):
        return Region(name)
    return Region(name.__qualname__)(name)
