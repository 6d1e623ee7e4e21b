"""Beam search in `transformers`, constrained to an index's identifiers."""
from collections import defaultdict

import torch
from common import load_tokenizer, padded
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


class BeamSearch:
    def __init__(self, job):
        self.beams = job["beams"]
        self.tokenizer = load_tokenizer(job["model"], job["maxQueryTokens"])
        self.owners = {tuple(path): owner for owner, paths in enumerate(job["identifiers"]) for path in paths}
        self.constraint = TrieConstraint(self.owners)
        self.longest = max(map(len, self.owners))

    @torch.inference_mode()
    def __call__(self, model, queries, max_tokens=None):
        """For each query, the distinct documents of its beams, best first."""
        tokens, mask = padded([encoding.ids for encoding in self.tokenizer.encode_batch(queries)])
        rows = model.generate(
            input_ids=tokens,
            attention_mask=mask.long(),
            num_beams=self.beams,
            num_return_sequences=self.beams,
            length_penalty=0.0,
            max_new_tokens=max_tokens or self.longest,
            logits_processor=[self.constraint],
        ).tolist()
        end = model.config.eos_token_id
        found = [self.owners.get(tuple(row[1 : row.index(end) + 1])) if end in row else None for row in rows]
        return [list(dict.fromkeys(found[at : at + self.beams])) for at in range(0, len(found), self.beams)]
