"""Times the steps of a PyTorch prototype's train.py, unchanged but for its dtype, and stops it after them."""
import os
import runpy
import sys
import time

import numpy
import torch
from common import answer, faster_dtype, read_job
from torch.optim.optimizer import register_optimizer_step_post_hook

job = read_job()
torch.set_num_threads(job["threads"])
parent, name = os.path.split(job["data"])
os.environ.update(DATA=parent, OUT=job["folder"])
sys.path.insert(0, os.path.dirname(job["script"]))


def trial_in(dtype):
    layer = torch.nn.Linear(512, 1024, bias=False, dtype=getattr(torch, dtype))
    rows = torch.randn(512, 512, dtype=layer.weight.dtype, requires_grad=True)
    return lambda: layer(rows).sum().backward()


def write_stand_in_vectors():
    """They only pick each labelled query's passage, which does not change what a step costs."""
    from data import load

    _, passages, train, test = load(name)
    draw = numpy.random.default_rng(0).random
    numpy.savez(f"{job['folder']}/{name}.base.npz", Q=draw((len(test) + len(train), 8)), E=draw((len(passages), 8)))


def after_optimizer(optimizer, *_):
    if not isinstance(optimizer, torch.optim.SparseAdam):
        return
    step_ends.append(time.perf_counter())
    if len(step_ends) > job["steps"]:
        answer(setting=dtype, perSecond=job["steps"] * job["batch"] / (step_ends[-1] - step_ends[0]))
        sys.exit()


dtype = faster_dtype(job, trial_in)
autocast = torch.autocast
torch.autocast = lambda *arguments, **options: autocast(*arguments, **{"enabled": dtype == "bfloat16", **options})
step_ends = []
register_optimizer_step_post_hook(after_optimizer)
write_stand_in_vectors()
# It sorts each run of 8 batches by length, so a plan of whole runs times short and long queries alike.
examples = (job["steps"] // 8 + 1) * 8 * job["batch"]
recipe = {"model": job["model"], "skip": 1, "edge": 0.012, "emb": 1, "n": examples, "batch": job["batch"]}
sys.argv = [job["script"], name, f"threads={job['threads']}", *(f"{key}={value}" for key, value in recipe.items())]
runpy.run_path(job["script"])
