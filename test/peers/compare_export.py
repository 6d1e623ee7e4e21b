"""Runs the constrained beam search of `transformers` on an export, and compares it with the engine's results.

python compare_export.py MODEL_DIR IDENTIFIERS.jsonl RESULTS.json
"""

import json
import sys
from collections import defaultdict

import torch
from transformers import AutoTokenizer, T5ForConditionalGeneration

TOLERANCE = 2e-3

folder, identifiers_path, results_path = sys.argv[1:]
model = T5ForConditionalGeneration.from_pretrained(folder)
tokenizer = AutoTokenizer.from_pretrained(folder)
with open(identifiers_path) as file:
    identifiers = {tuple(record["tokens"]): record for record in map(json.loads, file)}
with open(results_path) as file:
    ours = json.load(file)

following = defaultdict(set)
for path in identifiers:
    for length, token in enumerate(path):
        following[path[:length]].add(token)


def allowed(_batch, prefix):
    return sorted(following.get(tuple(prefix[1:].tolist()), {model.config.pad_token_id}))


def search(query):
    """Each document's best identifier and its log-probability, best first."""
    with torch.no_grad():
        found = model.generate(
            **tokenizer(query, return_tensors="pt"),
            num_beams=ours["width"],
            num_return_sequences=ours["width"],
            prefix_allowed_tokens_fn=allowed,
            length_penalty=0.0,
            max_new_tokens=max(map(len, identifiers)),
            output_scores=True,
            return_dict_in_generate=True,
        )
    best = {}
    for sequence, score in zip(found.sequences.tolist(), found.sequences_scores.tolist()):
        record = identifiers[tuple(sequence[1 : sequence.index(model.config.eos_token_id) + 1])]
        best.setdefault(record["document"], (record, score))
    return list(best.values())


def log_probability(query, path):
    with torch.no_grad():
        return -len(path) * model(**tokenizer(query, return_tensors="pt"), labels=torch.tensor([path])).loss.item()


path_of = {(record["document"], passage): path for path, record in identifiers.items() for passage in record["passages"]}
compared, largest = 0, 0.0
for query, hits in ours["results"]:
    theirs = search(query)
    ranked = [(record["document"], score) for record, score in theirs], [(hit["id"], hit["score"]) for hit in hits]
    assert [name for name, _ in ranked[0]] == [name for name, _ in ranked[1]], (query, *ranked)
    for (record, score), hit in zip(theirs, hits):
        if hit["passage"] not in record["passages"]:
            # The engine shows a document's likeliest passage, even one whose identifier fell out of the beam.
            assert log_probability(query, path_of[hit["id"], hit["passage"]]) > score, (query, record, hit)
        compared, largest = compared + 1, max(largest, abs(score - hit["score"]))
print(f"{len(ours['results'])} queries, {compared} results in the same order; scores differ by {largest:.1e} at most")
assert largest < TOLERANCE
