"""The paper's multi-target loss in `transformers`. A query is encoded once for all of its targets, and
padding never reaches the output layer."""
import random

import torch
from common import answer, faster_dtype, load_t5, load_tokenizer, padded, read_job, seconds
from transformers import Adafactor

MICRO_BATCH_TOKENS = 2048

job = read_job()
training, loss_options = job["training"], job["loss"]
torch.set_num_threads(job["threads"])
random.seed(0)
model = load_t5(job["model"], "float32")
optimizer = Adafactor(
    model.parameters(),
    lr=training["learningRate"],
    weight_decay=training["weightDecay"],
    relative_step=False,
    scale_parameter=False,
)
tokenizer = load_tokenizer(job["model"], job["maxQueryTokens"])
passages = [(paths, primary) for paths in job["identifiers"] for primary in paths]


def example():
    """A passage at random, as the engine draws them: its query's tokens, and (identifier, weight) pairs."""
    paths, primary = random.choice(passages)
    others = [path for path in paths if path is not primary]
    others = random.sample(others, min(len(others), loss_options["maxTargets"] - 1))
    weight = loss_options["primaryWeight"] if others else 1.0
    targets = [(primary, weight)] + [(path, (1 - weight) / len(others)) for path in others]
    return tokenizer.encode(random.choice(job["queries"])).ids, targets


def backward(examples, dtype):
    queries, query_mask = padded([query for query, _ in examples])
    labels, mask = padded([path for _, targets in examples for path, _ in targets])
    weights = torch.tensor([weight for _, targets in examples for _, weight in targets])
    counts = torch.tensor([len(targets) for _, targets in examples])
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype == "bfloat16"):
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


def step(dtype):
    batch = [example() for _ in range(training["batchSize"])]
    part, tokens = [], 0
    for query, targets in sorted(batch, key=lambda drawn: max(len(path) for path, _ in drawn[1])):
        part.append((query, targets))
        tokens += sum(len(path) for path, _ in targets)
        if tokens >= MICRO_BATCH_TOKENS:
            backward(part, dtype)
            part, tokens = [], 0
    if part:
        backward(part, dtype)
    torch.nn.utils.clip_grad_norm_(model.parameters(), training["clipNorm"])
    optimizer.step()
    optimizer.zero_grad()


query, targets = example()
dtype = faster_dtype(job, lambda dtype: lambda: backward([(query, targets[:2])], dtype))
step(dtype)
spent = sum(seconds(step, dtype) for _ in range(job["steps"]))
answer(setting=dtype, perSecond=job["steps"] * training["batchSize"] / spent)
