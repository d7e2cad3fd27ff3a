"""Makes steps and scopes out of the calls that it is told of."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, Any, TypeVar

from .arguments import Arguments, Bound
from .budget import Budget
from .encoder import Encoder
from .graph import Graph
from .ledger import DTYPES, Home, Ledger
from .models import Models
from .operations import Operation, Signature
from .profiler import Profiler
from .records import (
    DESTROYED,
    FAILED,
    IN_LIBRARY,
    TRAINING,
    WITHOUT_GRAD,
    Failure,
    Node,
    Scope,
    Site,
    Step,
    Storage,
    Tensor,
)
from .sites import IMPORT, LIBRARY, Stack
from .values import Values, describe_arrays

if TYPE_CHECKING:
    from .process import Process

Result = TypeVar("Result")
MAX_FAULTS = 1000
MAX_SCOPE_DEPTH = 200
MAX_SCOPE_TENSORS = 16
MAX_STEP_TENSORS = 10_000
MAX_EAGER_SCOPES = 20_000
DROPPED_PER_REPORT = 1024
BATCH_NS = 200_000_000
# These take their memory from a NumPy array or a buffer if they can.
BORROWERS = frozenset(["from_numpy", "as_tensor", "asarray", "frombuffer"])
# These write to arguments that they do not return.
STATISTICS = frozenset(["running_mean", "running_var"])


class ThreadState(threading.local):
    is_watched = False  # the mode is on in this thread
    is_inside = False  # of a call that is one step as a whole
    scope: Scope | None = None


def is_view(result: Tensor, inputs: list[Tensor]) -> bool:
    """A sparse tensor that is built on the given values is new, though it shares them."""
    storage = result.list_storages()[0]
    return any(storage in x.list_storages() and (x.parts or not result.parts) for x in inputs)


class Call:
    """A call on its way. It holds the arguments, so it must not outlive the call."""

    def __init__(self, op: Operation, stack: Stack, args: Any, kwargs: dict[str, Any]) -> None:
        self.op, self.stack, self.args, self.kwargs = op, stack, args, kwargs
        self.step: Step | None = None
        self.signature: Signature | None = None
        self.bound: Bound = []

    def is_in_place(self) -> bool:
        kwargs = self.kwargs
        return self.op.is_in_place or kwargs.get("inplace") is True or kwargs.get("out") is not None


class Recorder:
    def __init__(self, process: Process, torch: Any) -> None:
        self.process, self.torch = process, torch
        self.journal, self.sites = process.journal, process.get_sites()
        settings = process.settings
        self.profiler = Profiler(torch, self.journal, settings)
        values: Values | None = Values(torch, settings["last"], self.profiler.hide)
        values = None if settings["shapes_only"] else values
        # A tensor or node can die at any moment, even while a record is being written.
        self.deaths: deque[tuple[Any, Any]] = deque()
        self.ledger = Ledger(torch, values, self.on_free)
        self.ledger.now = self.journal.now
        self.graph = Graph(torch, self.ledger, self.on_node_destroyed)
        self.arguments = Arguments(torch, self.note_input)
        self.models = Models(self.ledger)
        self.budget = Budget(settings, self.journal)
        self.thread = ThreadState()
        self.is_on, self.seeks_nan = True, values is not None
        self.n_compiled = 0  # how many compiled functions are running
        self.n_scopes = self.flushed_ns = 0
        self.scope_owner: int | None = None
        self.stack = Stack([], 0)  # of the latest step
        self.failed_step: Step | None = None
        self.overwritten: Tensor | None = None

    def guard(self, work: Callable[..., Result], *arguments: Any) -> Result | None:
        """Every way in leads through here, so that a fault of ours never reaches the program."""
        if not self.is_on or not self.journal.is_open:
            self.is_on = False
            return None
        with self.journal.lock, self.torch._C.DisableTorchFunction():
            try:
                return work(*arguments)
            except Exception:
                self.process.note_fault()
                self.is_on = self.process.n_faults < MAX_FAULTS
                return None

    def on_free(self, storage: Storage) -> None:
        if self.is_on:
            self.deaths.append((Encoder.free, (storage, self.journal.now())))

    def on_node_destroyed(self, node: Node) -> None:
        if self.is_on:
            self.note_node_end(node, DESTROYED)

    def note_node_end(self, node: Node, how: int) -> None:
        self.deaths.append((Encoder.node_end, (node, how)))

    def note_deaths(self) -> None:
        if self.ledger.must_poll:
            self.ledger.poll()
        while self.deaths:
            self.journal.add(*self.deaths.popleft())

    def collect(self, value: Any, most: int, depth: int = 0) -> list[Any]:
        """The tensors in a value."""
        if isinstance(value, self.torch.Tensor):
            return [value]
        if depth >= 3 or not isinstance(value, (tuple, list, dict)):
            return []
        items = list(dict.values(value)) if isinstance(value, dict) else value
        return [x for item in items[:most] for x in self.collect(item, most, depth + 1)][:most]

    def new_step(self, op: str, stack: Stack) -> Step:
        self.note_deaths()
        self.stack, self.graph.is_late = stack, self.journal.n_dropped > 0
        flags = WITHOUT_GRAD * (not self.torch.is_grad_enabled())
        step = Step(op, stack.sites, flags | IN_LIBRARY * bool(stack.between & LIBRARY))
        step.scope, step.thread = self.thread.scope, threading.get_native_id()
        return step

    def start_clock(self, step: Step) -> None:
        self.profiler.open_range(step)
        step.start = self.journal.now()

    def stop_clock(self, step: Step) -> None:
        step.end = self.journal.now()
        self.profiler.close_range(step)

    def commit(self, step: Step) -> None:
        self.journal.add(Encoder.step, step)
        self.budget.n_kept += 1
        self.failed_step, self.overwritten = step if step.flags & FAILED else None, None
        if (
            self.ledger.values is not None
            or step.flags & FAILED
            or step.end - self.flushed_ns > BATCH_NS
        ):
            self.journal.flush()
            self.flushed_ns = step.end

    def drop(self, written: list[Any], site: Site) -> None:
        for home in map(self.ledger.find_home, written):
            if home is not None:
                home.writer = site
        self.failed_step = None
        self.journal.n_dropped += 1
        if self.journal.n_dropped % DROPPED_PER_REPORT == 1:
            self.note_deaths()
            self.journal.add(Encoder.dropped, self.journal.n_dropped)
            self.journal.flush()
        if self.profiler.is_running and self.budget.has_begun:
            self.profiler.stop()

    def note_input(self, tensor: Any) -> Tensor:
        return self.ledger.note_input(tensor, self.catch_up)

    def catch_up(self, tensor: Any, home: Home) -> None:
        """Gives a change that no recorded step made a step of its own."""
        is_outside = home.writer is None and home.is_shared
        stack = Stack([home.writer] if home.writer else self.stack.sites[:1], 0)
        noticed_at = self.stack
        step = self.new_step("outside_write" if is_outside else "omitted_writes", stack)
        self.stack = noticed_at
        step.effect, step.covers_statement = "in-place", True
        step.start = step.end = self.journal.now()
        step.inputs.append(self.ledger.note_input(tensor))
        self.note_output(step, tensor, None, True)
        self.commit(step)

    def note_output(
        self, step: Step, tensor: Any, name: str | None, is_written: bool, is_borrowed: bool = False
    ) -> None:
        home = self.ledger.note_output(step, tensor, name, is_written, is_borrowed)
        if is_written and home is not None and home.is_shared and self.ledger.values is not None:
            step.arrays += [(home.record, x) for x in describe_arrays(home.record, DTYPES)]

    def begin(self, op: Operation, args: Any, kwargs: Any, frame: FrameType) -> Call | None:
        stack = self.sites.capture(frame)
        is_main = threading.current_thread() is threading.main_thread()
        if stack.between & IMPORT or not (stack.sites or is_main) or self.torch._C._is_tracing():
            return None
        call = Call(op, stack, args, kwargs)
        if self.budget.admits(stack.site):
            self.start_step(call)
        return call

    def start_step(self, call: Call) -> Step:
        step = self.new_step(call.op.name, call.stack)
        call.signature, call.bound = self.arguments.bind(call.op, call.args, call.kwargs)
        self.arguments.encode(step, call.bound)
        call.step = step
        self.start_clock(step)
        return step

    def fail(self, call: Call, error: BaseException) -> None:
        step = call.step
        if step is None and isinstance(error, Exception) and self.budget.admits_failure():
            step = self.start_step(call)
        if step is not None:
            self.stop_clock(step)
            if isinstance(error, Exception):
                step.flags |= FAILED
                self.commit(step)

    def list_results(self, call: Call, result: Any) -> list[Any]:
        results = self.collect(result, MAX_STEP_TENSORS)
        if call.op.is_in_place and not results:
            return self.collect(call.args[:1], MAX_STEP_TENSORS)
        return results

    def end(self, call: Call, result: Any) -> None:
        step, op = call.step, call.op
        if step is not None:
            self.stop_clock(step)
        results, is_in_place = self.list_results(call, result), call.is_in_place()
        if not results and not any(each.returns_number for each in op.signatures):
            op.is_quiet = not op.signatures and op.name not in ("type", "compiled")
            return
        names = call.stack.name_results(op.name, result, len(results))
        if step is None:
            for position, name in enumerate(names):
                if name is not None:
                    self.ledger.label(results[position], name)
            self.drop(results if is_in_place else [], call.stack.site)
            return
        is_borrowed = op.name in BORROWERS and self.is_borrowed(call, results[0])
        for position, tensor in enumerate(results):
            self.note_output(step, tensor, names[position], is_in_place, is_borrowed)
        self.note_side_effects(call, step)
        if is_in_place:
            step.effect = "in-place"
        elif results and is_view(step.outputs[0], step.inputs):
            step.effect = "view"
        elif call.signature is not None and call.signature.copies:
            step.effect = "copy"
        self.commit(step)

    def is_borrowed(self, call: Call, result: Any) -> bool:
        real = self.ledger.get_storage(result)
        is_of_tensor = bool(call.args) and isinstance(call.args[0], self.torch.Tensor)
        interface = getattr(call.args[0], "__array_interface__", None) if call.args else None
        if real is None or is_of_tensor:
            return False
        return call.op.name == "frombuffer" or bool(
            interface and interface["data"][0] == real.data_ptr()
        )

    def note_side_effects(self, call: Call, step: Step) -> None:
        is_fused = call.op.name.startswith(("_fused_", "_amp_"))
        for name, _, value in call.bound[1:] if self.ledger.values is not None else ():
            for tensor in (
                self.collect(value, MAX_STEP_TENSORS) if is_fused or name in STATISTICS else ()
            ):
                home, _, real = self.ledger.describe(tensor)
                if home is not None and (home.digest is None or self.ledger.has_changed(home)):
                    self.ledger.note_write(step, home, real)

    def note_role(self, tensor: Any, role: str) -> None:
        home = self.ledger.find_home(tensor) if isinstance(tensor, self.torch.Tensor) else None
        if home is not None and home.record.address:
            self.journal.add(Encoder.role, (role, home.record, self.journal.now()))

    def find_records(self, tensors: list[Any]) -> list[Tensor]:
        return [record for record in map(self.ledger.find, tensors) if record is not None]

    def enter(
        self, kind: str, stack: Stack, flags: int, inputs: list[Any], module: Any = None
    ) -> Scope | None:
        """Scopes nest, so only one thread at a time has any."""
        parent, thread = self.thread.scope, threading.get_ident()
        if self.scope_owner not in (None, thread) or (parent and parent.depth >= MAX_SCOPE_DEPTH):
            return None
        self.note_deaths()
        scope = Scope(kind, parent, stack.site, flags, self.journal.now())
        scope.inputs = self.find_records(inputs[:MAX_SCOPE_TENSORS])
        if module is not None:
            scope.module = self.models.note(module, stack.site)
            self.note_parameters()
            if scope.module is None:
                return None
        self.thread.scope, self.scope_owner = scope, thread
        # Any other is written with its first step, if it has one.
        if self.budget.keeps_all() and self.n_scopes < MAX_EAGER_SCOPES:
            self.n_scopes += 1
            self.journal.add(Encoder.open_scope, scope)
        return scope

    def note_parameters(self) -> None:
        while self.models.new_tensors:
            self.note_role(self.models.new_tensors.pop(), "parameter")

    def leave(self, scope: Scope | None, failed: bool, outputs: list[Any]) -> None:
        if scope is None:
            return
        self.thread.scope = scope.parent
        if scope.parent is None:
            self.scope_owner = None
        scope.failed, scope.end = failed, self.journal.now()
        scope.outputs = self.find_records(outputs)
        self.journal.add(Encoder.shut_scope, scope)

    def enter_layer(self, module: Any, arguments: Any, frame: FrameType) -> Scope | None:
        if self.torch._C._is_tracing():
            return None
        flags = TRAINING * (getattr(module, "training", False) is True)
        inputs = self.collect(arguments, MAX_SCOPE_TENSORS)
        return self.enter("layer", self.sites.capture(frame, 1), flags, inputs, module)

    def leave_layer(self, scope: Scope, result: Any, frame: FrameType) -> None:
        """The steps inside a layer cannot know which of them makes its result."""
        outputs = self.collect(result, MAX_SCOPE_TENSORS)
        record = self.ledger.find(outputs[0]) if outputs else None
        is_direct = scope.parent is None or scope.parent.site is not scope.site
        if record is not None and record.name is None and is_direct:
            record.name = self.sites.capture(frame).name_first(result is outputs[0])
            if record.name is not None:
                self.journal.add(Encoder.name_tensor, record)
        self.leave(scope, False, outputs)

    def leave_update(self, scope: Scope | None, optimizer: Any, failed: bool) -> None:
        self.budget.n_updates += 1
        if self.budget.keeps_all():
            for state in list(optimizer.state.values()):
                for value in state.values() if isinstance(state, dict) else ():
                    self.note_role(value, "optimizer")
        self.leave(scope, failed, [])

    def blame(self, failure: Failure) -> None:
        if self.failed_step is not None and self.failed_step.site.span == failure.site.span:
            failure.step, failure.tensor = self.failed_step, self.overwritten

    def note_rest(self) -> None:
        for note in list(self.ledger.notes.values()):
            tensor = note()
            if tensor is not None and note.home is not None and note.home.is_shared:
                if note.home.writer is None and self.failed_step is None:
                    self.note_input(tensor)
        self.note_deaths()
        for root in self.models.note_rest():
            self.journal.add(Encoder.module_tree, root)
        self.note_parameters()

    def finish(self) -> None:
        self.guard(self.profiler.stop)
        self.guard(self.note_rest)
        self.is_on = False
