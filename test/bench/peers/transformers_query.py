"""Beam search in `transformers`, constrained to an index's identifiers."""
from collections import defaultdict

import torch
from common import answer, faster_dtype, load_t5, load_tokenizer, padded, read_job, time_queries
from transformers import LogitsProcessor


class TrieConstraint(LogitsProcessor):
    """One look-up for each beam and one copy for each step, which beats `prefix_allowed_tokens_fn`."""

    def __init__(self, identifiers):
        children = defaultdict(set)
        for path in identifiers:
            for depth, token in enumerate(path):
                children[path[:depth]].add(token)
        self.children = {prefix: list(tokens) for prefix, tokens in children.items()}

    def __call__(self, input_ids, scores):
        rows, columns = [], []
        for row, prefix in enumerate(input_ids.tolist()):
            allowed = self.children.get(tuple(prefix[1:]), [])
            rows += [row] * len(allowed)
            columns += allowed
        places = (torch.tensor(rows, dtype=torch.long), torch.tensor(columns, dtype=torch.long))
        return torch.full_like(scores, -torch.inf).index_put_(places, scores[places])


job = read_job()
torch.set_num_threads(job["threads"])
tokenizer = load_tokenizer(job["model"], job["maxQueryTokens"])
identifiers = {tuple(path) for paths in job["identifiers"] for path in paths}
constraint = TrieConstraint(identifiers)
longest = max(map(len, identifiers))


@torch.inference_mode()
def generate(model, queries, max_tokens):
    tokens, mask = padded([encoding.ids for encoding in tokenizer.encode_batch(queries)])
    return model.generate(
        input_ids=tokens,
        attention_mask=mask.long(),
        num_beams=job["beams"],
        num_return_sequences=job["beams"],
        length_penalty=0.0,
        max_new_tokens=max_tokens,
        logits_processor=[constraint],
    )


def trial_in(dtype):
    model = load_t5(job["model"], dtype)
    return lambda: generate(model, job["queries"][: job.get("batch", 1)], 2)


def search(queries):
    best = generate(model, queries, longest)[0].tolist()
    assert tuple(best[1 : best.index(model.config.eos_token_id) + 1]) in identifiers


dtype = faster_dtype(job, trial_in)
model = load_t5(job["model"], dtype)
if job.get("once"):
    search(job["queries"][:1])
    answer(setting=dtype)
else:
    answer(setting=dtype, **time_queries(job, search))
