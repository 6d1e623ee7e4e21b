"""The paper's multi-target loss in `transformers`. A query is encoded once for all of its targets, and
padding never reaches the output layer."""
import itertools
import json

import torch
from common import answer, faster_dtype, load_t5, padded, read_job, seconds
from constrained import BeamSearch
from transformers import Adafactor

job = read_job()
training = job["training"]
torch.set_num_threads(job["threads"])
device = job.get("device", "cpu")
model = load_t5(job["model"], "float32").to(device)
if device != "cpu":
    torch.set_default_device(device)
optimizer = Adafactor(
    model.parameters(),
    lr=training["learningRate"],
    weight_decay=training["weightDecay"],
    relative_step=False,
    scale_parameter=False,
)
with open(job["examples"], encoding="utf-8") as file:
    exported = itertools.cycle([json.loads(line) for line in file])


def example():
    """One of the engine's own examples: its query's tokens, and (identifier, weight) pairs."""
    drawn = next(exported)
    return drawn["tokens"], [(target["tokens"], target["weight"]) for target in drawn["targets"]]


def backward(examples, dtype):
    queries, query_mask = padded([query for query, _ in examples])
    labels, mask = padded([path for _, targets in examples for path, _ in targets])
    weights = torch.tensor([weight for _, targets in examples for _, weight in targets], dtype=torch.float32)
    counts = torch.tensor([len(targets) for _, targets in examples])
    with torch.autocast(device, torch.bfloat16, enabled=dtype == "bfloat16"):
        encoded = model.encoder(input_ids=queries, attention_mask=query_mask).last_hidden_state
        hidden = model.decoder(
            input_ids=model.prepare_decoder_input_ids_from_labels(labels),
            encoder_hidden_states=encoded.repeat_interleave(counts, 0),
            encoder_attention_mask=query_mask.repeat_interleave(counts, 0),
            use_cache=False,
        ).last_hidden_state
        logits = model.lm_head(hidden[mask] * job["outputScale"])
    losses = torch.nn.functional.cross_entropy(
        logits.float(), labels[mask], reduction="none", label_smoothing=training["labelSmoothing"]
    )
    (losses @ weights[:, None].expand_as(mask)[mask] / training["batchSize"]).backward()
    if device == "cuda":
        torch.cuda.synchronize()


def step(dtype):
    batch = [example() for _ in range(training["batchSize"])]
    part, tokens = [], 0
    for query, targets in sorted(batch, key=lambda drawn: max(len(path) for path, _ in drawn[1])):
        part.append((query, targets))
        tokens += sum(len(path) for path, _ in targets)
        if tokens >= job.get("microBatchTokens", 2048):
            backward(part, dtype)
            part, tokens = [], 0
    if part:
        backward(part, dtype)
    torch.nn.utils.clip_grad_norm_(model.parameters(), training["clipNorm"])
    optimizer.step()
    optimizer.zero_grad()


def mean_reciprocal_rank(dtype):
    beam_search, queries = BeamSearch(job), job["queries"]
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
        found = [own for at in range(0, len(queries), 16) for own in beam_search(model, queries[at : at + 16])]
    ranks = [[rank for rank, one in enumerate(own, 1) if one in right] for own, right in zip(found, job["relevant"])]
    return sum(1 / own[0] for own in ranks if own) / len(queries)


def train_to_goal(dtype):
    """Measures at doubling times. Only training counts."""
    spent = 0
    for until in (job["limitSeconds"] / share for share in (4, 2, 1)):
        while spent < until:
            spent += seconds(step, dtype)
        reached = mean_reciprocal_rank(dtype)
        if reached >= job["goal"]:
            break
    return {"seconds": spent, "setting": f"{dtype}, stopped at MRR@10 {reached:.3f}"}


query, targets = example()
dtype = faster_dtype(job, lambda dtype: lambda: backward([(query, targets[:2])], dtype))
step(dtype)
if "goal" in job:
    answer(**train_to_goal(dtype))
else:
    spent = sum(seconds(step, dtype) for _ in range(job["steps"]))
    answer(setting=dtype, perSecond=job["steps"] * training["batchSize"] / spent)
