"""Times constrained beam search in `transformers`."""
import torch
from common import answer, faster_dtype, load_t5, read_job, time_queries
from constrained import BeamSearch

job = read_job()
torch.set_num_threads(job["threads"])
beam_search = BeamSearch(job)


def trial_in(dtype):
    model = load_t5(job["model"], dtype)
    return lambda: beam_search(model, job["queries"][: job.get("batch", 1)], 2)


def search(queries):
    assert beam_search(model, queries)[0][0] is not None


dtype = faster_dtype(job, trial_in)
model = load_t5(job["model"], dtype)
if job.get("once"):
    search(job["queries"][:1])
    answer(setting=dtype)
else:
    answer(setting=dtype, **time_queries(job, search))
