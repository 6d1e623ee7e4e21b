"""What every peer shares. A peer reads a JSON job file and prints its result as one line of JSON."""
import json
import sys
import time


def read_job():
    with open(sys.argv[1], encoding="utf-8") as file:
        return json.load(file)


def answer(**result):
    print(json.dumps(result), flush=True)


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def faster_dtype(job, trial_in):
    """The job's dtype, or else the faster one. `trial_in(dtype)` returns a small piece of the real work."""
    if job["dtype"] != "auto":
        return job["dtype"]

    def warm_seconds(dtype):
        trial = trial_in(dtype)
        return min(seconds(trial) for _ in range(3))

    return min(("float32", "bfloat16"), key=warm_seconds)


def load_tokenizer(folder, max_tokens):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return tokenizer


def load_t5(folder, dtype):
    import torch
    from transformers import T5ForConditionalGeneration

    return T5ForConditionalGeneration.from_pretrained(folder, dtype=getattr(torch, dtype)).eval()


def padded(rows):
    """Token rows as one tensor, and its mask."""
    import torch

    width = max(map(len, rows))
    tokens = torch.tensor([row + [0] * (width - len(row)) for row in rows])
    return tokens, torch.arange(width) < torch.tensor([len(row) for row in rows])[:, None]


def time_queries(job, search):
    """Milliseconds for each query after a warm-up, or queries a second in batches of like length."""
    queries, size = job["queries"], job.get("batch")
    search(queries[:1])
    if size is None:
        return {"ms": [1000 * seconds(search, [query]) for query in queries]}
    queries = sorted(queries, key=len)
    spent = sum(seconds(search, queries[at : at + size]) for at in range(0, len(queries), size))
    return {"perSecond": len(queries) / spent}
