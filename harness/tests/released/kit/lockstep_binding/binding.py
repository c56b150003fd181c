"""The verbs of docs/binding-protocol.md, as methods. An adapter has those that it overrides."""

from collections.abc import Mapping, Sequence

from lockstep_binding.values import Argument, Layout


class Verbs:
    """A parameter is the call's key of that name, but for those that docs/bindings.md lists."""

    # Start and devices

    def init(self) -> None:
        raise NotImplementedError

    def use_device(self, device: int, /) -> None:
        raise NotImplementedError

    def reset(self) -> None:
        raise NotImplementedError

    def error_name(self, code: int, /) -> str:
        raise NotImplementedError

    def driver_version(self) -> int:
        raise NotImplementedError

    def device_count(self) -> int:
        raise NotImplementedError

    def device_name(self, device: int, /) -> str:
        raise NotImplementedError

    def device_uuid(self, device: int, /) -> str:
        raise NotImplementedError

    def device_memory(self, device: int, /) -> int:
        raise NotImplementedError

    def memory_info(self) -> dict[str, int]:
        raise NotImplementedError

    def attribute(self, device: int, name: str, number: int, /) -> int:
        raise NotImplementedError

    def properties(self, device: int, /) -> dict[str, int]:
        raise NotImplementedError

    # Memory

    def allocate(self, size: int, /) -> int:
        raise NotImplementedError

    def allocate_rows(self, width: int, height: int, /) -> dict[str, int]:
        raise NotImplementedError

    def release(self, address: int, /) -> None:
        raise NotImplementedError

    def upload(self, address: int, host: memoryview, /) -> None:
        raise NotImplementedError

    def download(self, address: int, host: memoryview, /) -> None:
        raise NotImplementedError

    def copy(self, to: int, source: int, size: int, /) -> None:
        raise NotImplementedError

    def fill(self, address: int, value: int, size: int, /) -> None:
        raise NotImplementedError

    def fill_words(self, address: int, value: int, width: int, count: int, /) -> None:
        raise NotImplementedError

    def upload_rows(
        self, address: int, pitch: int, host: memoryview, host_pitch: int, width: int, height: int, /
    ) -> None:
        raise NotImplementedError

    def download_rows(
        self, address: int, pitch: int, host: memoryview, host_pitch: int, width: int, height: int, /
    ) -> None:
        raise NotImplementedError

    def fill_rows(self, address: int, pitch: int, value: int, width: int, height: int, /) -> None:
        raise NotImplementedError

    # Kernels

    def load_module(self, image: bytes, /) -> int:
        raise NotImplementedError

    def unload_module(self, module: int, /) -> None:
        raise NotImplementedError

    def find_kernel(self, module: int, name: str, /) -> int:
        raise NotImplementedError

    def launch(
        self,
        kernel: int,
        grid: list[int],
        block: list[int],
        shared: int,
        stream: int,
        arguments: list[Argument],
        /,
    ) -> None:
        raise NotImplementedError

    def synchronize(self) -> None:
        raise NotImplementedError

    def compile(self, text: bytes, callee: str, /) -> None:
        raise NotImplementedError

    # Streams, events and contexts

    def create_stream(self) -> int:
        raise NotImplementedError

    def destroy_stream(self, stream: int, /) -> None:
        raise NotImplementedError

    def synchronize_stream(self, stream: int, /) -> None:
        raise NotImplementedError

    def copy_async(self, to: int, source: int, size: int, stream: int, /) -> None:
        raise NotImplementedError

    def create_event(self) -> int:
        raise NotImplementedError

    def record_event(self, event: int, stream: int, /) -> None:
        raise NotImplementedError

    def wait_event(self, event: int, stream: int, /) -> None:
        raise NotImplementedError

    def query_event(self, event: int, /) -> None:
        raise NotImplementedError

    def synchronize_event(self, event: int, /) -> None:
        raise NotImplementedError

    def destroy_event(self, event: int, /) -> None:
        raise NotImplementedError

    def elapsed(self, start: int, end: int, /) -> float:
        raise NotImplementedError

    def create_context(self, device: int, /) -> int:
        raise NotImplementedError

    def destroy_context(self, context: int, /) -> None:
        raise NotImplementedError

    def push_context(self, context: int, /) -> None:
        raise NotImplementedError

    def pop_context(self) -> int:
        raise NotImplementedError

    def current_context(self) -> int:
        raise NotImplementedError

    # Textures

    def create_array(self, layout: Layout, /) -> int:
        raise NotImplementedError

    def find_level(self, mipmap: int, level: int, /) -> int:
        raise NotImplementedError

    def upload_array(self, array: int, layout: Layout, host: memoryview, /) -> None:
        raise NotImplementedError

    def download_array(self, array: int, layout: Layout, host: memoryview, /) -> None:
        raise NotImplementedError

    def destroy_array(self, array: int, /) -> None:
        raise NotImplementedError

    def destroy_mipmap(self, mipmap: int, /) -> None:
        raise NotImplementedError

    def create_texture(self, layout: Layout, over: int, /) -> int:
        raise NotImplementedError

    def create_surface(self, array: int, /) -> int:
        raise NotImplementedError

    def destroy_texture(self, texture: int, /) -> None:
        raise NotImplementedError

    def destroy_surface(self, surface: int, /) -> None:
        raise NotImplementedError

    def bind_reference(self, module: int, name: str, layout: Layout, over: int, /) -> None:
        raise NotImplementedError


class Binding(Verbs):
    name: str
    version: str
    versions: Mapping[str, str] = {}
    features: Sequence[str] = ()

    def translate(self, error: Exception) -> Exception:
        """Override it to make a `Refused` or an `Unsupported` of the binding's own exceptions."""
        return error
