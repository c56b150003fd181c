"""Makes a Lockstep binding adapter from one method a verb. docs/bindings.md has a tutorial."""

from lockstep_binding import bytecode
from lockstep_binding.binding import Binding
from lockstep_binding.calls import Refused, Unsupported
from lockstep_binding.serve import serve
from lockstep_binding.values import Argument, Layout, address_of

bytecode.keep()

__all__ = ["Argument", "Binding", "Layout", "Refused", "Unsupported", "address_of", "serve"]
