"""How runs with ranks start and end: each case is a script, a command line and what it must say."""

import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

# Only a hang gets this far.
TIMEOUT_SECONDS = 100
IMPORTS = "import os, time, torch, torch.distributed as dist\n"
JOINED = IMPORTS + "dist.init_process_group('gloo'); rank = dist.get_rank(); x = torch.ones(4)\n"
SPAWNING = """import torch.multiprocessing as mp
def work(rank, start):
    dist.init_process_group('gloo', 'file:///nowhere', rank=rank, world_size=2)
    x = torch.zeros(1) + start + rank
    dist.all_reduce(x)
    print(rank, x.tolist())
    assert rank != 1 or start > 0, 'no start'
if __name__ == '__main__':
"""


@dataclass
class Case:
    name: str
    script: str
    status: int
    said: list[str]
    line: str = "sts run --ranks 2 a.py"
    needs_mpi: bool = True
    needs_nccl: bool = False
    unsaid: list[str] = field(default_factory=list)

    def find_faults(self, program, variables):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.py").write_text(self.script)
            run = subprocess.run(
                ["sh", "-c", 'sts() { "$0" "$@"; }; ' + self.line, program],
                cwd=folder,
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                timeout=TIMEOUT_SECONDS,
            )
        faults = [f"it did not say: {words}" for words in self.said if words not in run.stdout]
        faults += [f"it said: {words}" for words in self.unsaid if words in run.stdout]
        faults += [f"exit status {run.returncode}"] * (run.returncode != self.status)
        return faults + run.stdout.splitlines() if faults else []


CASES = [
    Case(
        "a rank raises",
        JOINED + "if rank == 1: raise KeyError('boom')\ndist.all_reduce(x)",
        1,
        ["Rank 1 failed (KeyError: 'boom')."],
    ),
    Case(
        "a rank is killed, and one is busy",
        JOINED + "if rank == 0: os.kill(os.getpid(), 9)\nif rank == 2: time.sleep(999)\n"
        "dist.recv(x, 0)",
        137,
        ["Rank 0 failed (signal 9", "Rank 2 was still at work"],
        "sts run --ranks 3 a.py",
    ),
    Case(
        "a rank exits before joining",
        IMPORTS + "if os.environ['RANK'] == '1': os._exit(3)\ndist.init_process_group()",
        3,
        ["Rank 1 failed (exit status 3)."],
    ),
    Case(
        "a rank skips a collective",
        JOINED + "if rank == 0: dist.all_reduce(x)",
        1,
        ["all_reduce cannot finish, because rank 1 has ended without taking part"],
    ),
    Case(
        "the ranks disagree",
        JOINED
        + """def attempt(call):
    try: call()
    except RuntimeError as error: print(error)
attempt(lambda: dist.barrier() if rank else dist.all_reduce(x))
attempt(lambda: dist.all_reduce(x[rank:]))
attempt(lambda: dist.broadcast(x, rank))
attempt(lambda: torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2 + rank, 3 - rank)))
attempt(lambda: dist.recv(x[:2], 0) if rank else dist.send(x, 1))
attempt(lambda: dist.recv(x, 0) if rank else dist.send(x[:2], 1))
dist.all_reduce(x); print('then', x.tolist())
""",
        0,
        [
            "rank 0 called all_reduce(float32[4]) on line 6, but rank 1 called barrier on line 6",
            "rank 1 called all_reduce(float32[3]) on line 7",
            "broadcast(float32[4], root=1)",
            "the ranks have different models",
            "rank 0 sent more than the 8 bytes",
            "rank 0 sent less than the 16 bytes",
            "then [2.0, 2.0, 2.0, 2.0]",
        ],
    ),
    Case(
        "the ranks wait for each other",
        JOINED + "dist.send(x, 0) if rank else dist.barrier()",
        1,
        ["rank 0 waits in barrier on line 3; rank 1 waits in send on line 3"],
    ),
    Case(
        "a timeout",
        JOINED
        + """try: rank and dist.monitored_barrier(timeout=0.05)
except RuntimeError as error: print(error); open('late', 'w')
while not os.path.exists('late'): time.sleep(0.01)
""",
        0,
        ["barrier timed out after 0.05 s, waiting for rank 0"],
    ),
    Case(
        "one rank needs no library",
        JOINED + "dist.all_reduce(x, dist.ReduceOp.AVG); y = torch.zeros(4)\n"
        "dist.all_gather([y], x); model = torch.nn.Linear(4, 1)\n"
        "torch.nn.parallel.DistributedDataParallel(model)(y).backward()\n"
        "print(model.weight.grad.tolist(), os.environ['LOCAL_RANK'], os.environ['WORLD_SIZE'])",
        0,
        ["[[1.0, 1.0, 1.0, 1.0]] 0 1"],
        "STS_MPI_MODULE= sts run --ranks 1 a.py",
        needs_mpi=False,
    ),
    Case(
        "two ranks need one",
        JOINED,
        1,
        ["need Stridescope’s MPI module", "libopenmpi-dev"],
        "STS_MPI_MODULE= sts run --ranks 2 a.py",
        needs_mpi=False,
    ),
    Case(
        "wrong calls",
        JOINED,
        2,
        [
            "RANK is not set",
            "asks for 2 ranks, but 1 started",
            "must be from 1 to 16",
            "torchrun",
            "--trust",
        ],
        "sts run a.py; RANK=0 WORLD_SIZE=2 sts run a.py; sts run --ranks 0 a.py; "
        "sts run --ranks 2 --python python3 a.py; sts steps --ranks 2 a.py",
        needs_mpi=False,
    ),
    Case(
        "spawn",
        IMPORTS + SPAWNING + "    mp.spawn(work, (torch.ones(1),), 2)\n"
        "    try: mp.spawn(work, (torch.zeros(1),), 2)\n"
        "    except mp.ProcessRaisedException as error: print(error.error_index, error)",
        0,
        ["0 [3.0]", "1 [3.0]", "1 process 1 failed (AssertionError: no start)"],
        "sts run a.py",
    ),
    Case(
        "ranks as processes",
        IMPORTS
        + SPAWNING
        + """    made = [mp.Process(target=work, args=(rank, 0)) for rank in range(2)]
    queue = mp.SimpleQueue()
    plain = mp.get_context('fork').Process(target=queue.put, args=('forked',))
    for each in (*made, plain): each.start()
    print(queue.get())
    for each in made: each.join()
    print('code', made[1].exitcode, made[0].is_alive())
""",
        0,
        ["0 [1.0]", "1 [1.0]", "forked", "code 1 False"],
        "sts run a.py",
    ),
    Case(
        "spawn hands over channels",
        IMPORTS
        + """import torch.multiprocessing as mp
from torch.distributed.elastic.multiprocessing.errors import record
@record
def work(rank, queue, pipe, count):
    with count.get_lock(): count.value += rank + 1
    pipe.send(rank) if rank else queue.put(torch.ones(2).tolist())
if __name__ == '__main__':
    context = mp.get_context('spawn')
    queue, (here, there), count = context.Queue(), context.Pipe(), context.Value('i')
    mp.spawn(work, (queue, there, count), 2)
    print(queue.get(), here.recv(), count.value)
    try: mp.spawn(work, (mp.Queue(), there, count), 2)
    except RuntimeError as error: print(error)
""",
        0,
        ["[1.0, 1.0] 1 3", "works only across a fork"],
        "sts run a.py",
        needs_mpi=False,
    ),
    Case(
        "a script finds the simulated GPUs",
        IMPORTS + "print(torch.cuda.device_count(), "
        "torch.nn.DataParallel(torch.nn.Linear(1, 1)).device_ids)",
        0,
        ["3 [0, 1, 2]"],
        "sts run --device sim --gpus 3 a.py",
        needs_mpi=False,
    ),
    Case(
        "two ranks on one simulated GPU",
        IMPORTS + "dist.init_process_group('nccl'); dist.all_reduce(torch.ones(1, device='cuda'))",
        0,
        ["On real GPUs this would fail: ranks 0 and 1 both use cuda:0"],
        "unset CUDA_VISIBLE_DEVICES; sts run --ranks 2 --gpus 2 a.py",
    ),
    Case(
        "spawn hands rank 0 the recording",
        IMPORTS + SPAWNING + "    mp.spawn(work, (1,), 2)",
        0,
        ["dist_all_reduce", "a.rank1.stscope"],
        "sts run -o a.stscope a.py && sts steps a.stscope && ls",
    ),
    Case(
        "a failure of another rank reaches the recording",
        JOINED + "assert rank == 0, 'second'",
        2,
        ["Rank 1 failed (AssertionError: second)."],
        "sts steps --trust --ranks 2 a.py",
    ),
    Case(
        "CUDA: two ranks on one GPU",
        IMPORTS + "dist.init_process_group('nccl'); dist.all_reduce(torch.ones(1, device='cuda'))",
        1,
        ["ranks 0 and 1 both use cuda:0"],
        needs_mpi=False,
        needs_nccl=True,
    ),
]
