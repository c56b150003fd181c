"""A whole binding adapter. ctypes stands in for your binding; docs/bindings.md goes through it."""

import os
from ctypes import CDLL, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any

from lockstep_binding import Argument, Binding, Refused, Unsupported, address_of, serve

libcuda = CDLL(os.environ.get("LOCKSTEP_LIBCUDA", "libcuda.so.1"))


def call(symbol: str, *arguments: Any) -> None:
    if not hasattr(libcuda, symbol):
        raise Unsupported(f"the driver has no {symbol}")
    if code := getattr(libcuda, symbol)(*arguments):
        raise Refused(code)


def made_by(symbol: str, *arguments: Any) -> int:
    """For a function that gives a handle or an address through its first argument."""
    handle = c_uint64()
    call(symbol, byref(handle), *arguments)
    return handle.value


class MyBinding(Binding):
    name = "mybinding"
    version = "1.0"

    def init(self) -> None:
        call("cuInit", 0)

    def use_device(self, ordinal: int) -> None:
        device = c_int()
        call("cuDeviceGet", byref(device), ordinal)
        call("cuCtxSetCurrent", c_void_p(made_by("cuDevicePrimaryCtxRetain", device)))

    def allocate(self, size: int) -> int:
        return made_by("cuMemAlloc_v2", c_size_t(size))  # Without c_size_t, ctypes would pass 32 bits.

    def release(self, address: int) -> None:
        call("cuMemFree_v2", c_uint64(address))

    def upload(self, address: int, host: memoryview) -> None:
        call("cuMemcpyHtoD_v2", c_uint64(address), c_void_p(address_of(host)), c_size_t(len(host)))

    def download(self, address: int, host: memoryview) -> None:
        call("cuMemcpyDtoH_v2", c_void_p(address_of(host)), c_uint64(address), c_size_t(len(host)))

    def load_module(self, image: bytes) -> int:
        return made_by("cuModuleLoadDataEx", image, 0, None, None)

    def find_kernel(self, module: int, name: str) -> int:
        return made_by("cuModuleGetFunction", c_void_p(module), name.encode())

    def launch(
        self,
        kernel: int,
        grid: list[int],
        block: list[int],
        shared: int,
        stream: int,
        arguments: list[Argument],
    ) -> None:
        pointers = (c_char_p * len(arguments))(*(argument.data for argument in arguments))
        call("cuLaunchKernel", c_void_p(kernel), *grid, *block, shared, c_void_p(stream), pointers, None)

    def synchronize(self) -> None:
        call("cuCtxSynchronize")


serve(MyBinding())
