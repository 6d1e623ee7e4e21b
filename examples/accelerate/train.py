"""Trains an exported model on exported examples, on as many devices as Accelerate is given.

accelerate launch train.py START_DIR EXAMPLES.jsonl OUT_DIR
"""

import json
import shutil
import sys
from pathlib import Path

import torch
from accelerate import Accelerator
from torch.nn.utils.rnn import pad_sequence
from transformers import Adafactor, T5ForConditionalGeneration, get_linear_schedule_with_warmup

QUERIES_AT_ONCE = 8  # On each device. Gradients accumulate up to the recipe's batch size.
IGNORED = -100

start, examples, out = map(Path, sys.argv[1:])
receipt = json.loads((start / "pdmr-export.json").read_text())
recipe = receipt["training"]
if receipt["loss"] not in ("single-target", "multi-target"):
    sys.exit(f"This script computes a weighted likelihood. Change it for the {receipt['loss']} loss.")


def collate(offsets):
    with examples.open("rb") as file:
        batch = []
        for offset in offsets:
            file.seek(offset)
            batch.append(json.loads(file.readline()))
    targets = [(row, target) for row, example in enumerate(batch) for target in example["targets"]]
    pad = lambda rows, value: pad_sequence([torch.tensor(row) for row in rows], True, value)
    return {
        "queries": pad([example["tokens"] for example in batch], 0),
        "rows": torch.tensor([row for row, _ in targets]),
        "labels": pad([target["tokens"] for _, target in targets], IGNORED),
        "weights": torch.tensor([float(target["weight"]) for _, target in targets]),
    }


class WeightedLikelihood(torch.nn.Module):
    """Encodes each query once, for all of its targets."""

    def __init__(self, t5):
        super().__init__()
        self.t5 = t5

    def forward(self, queries, rows, labels, weights):
        mask = queries != 0
        encoded = self.t5.encoder(input_ids=queries, attention_mask=mask).last_hidden_state
        logits = self.t5(
            encoder_outputs=(encoded[rows],),
            attention_mask=mask[rows],
            decoder_input_ids=self.t5.prepare_decoder_input_ids_from_labels(labels),
            use_cache=False,
        ).logits
        losses = torch.nn.functional.cross_entropy(
            logits.transpose(1, 2), labels, reduction="none", label_smoothing=recipe["labelSmoothing"]
        )
        return (losses.sum(1) * weights).sum() / len(queries)


accelerator = Accelerator(step_scheduler_with_optimizer=False)
parts = max(1, recipe["batchSize"] // (QUERIES_AT_ONCE * accelerator.num_processes))
accelerator.gradient_accumulation_steps = parts

with examples.open("rb") as file:  # Only the offsets of its lines are held in memory.
    offsets = [file.tell() - len(line) for line in iter(file.readline, b"")]
order = torch.Generator().manual_seed(0)
loader = torch.utils.data.DataLoader(offsets, QUERIES_AT_ONCE, shuffle=True, generator=order, collate_fn=collate)

t5 = T5ForConditionalGeneration.from_pretrained(start)  # In evaluation mode, so with no dropout.
optimizer = Adafactor(
    t5.parameters(),
    lr=recipe["learningRate"],
    weight_decay=recipe["weightDecay"],
    relative_step=False,
    scale_parameter=False,
)
model, optimizer, loader = accelerator.prepare(WeightedLikelihood(t5), optimizer, loader)
epochs = recipe["epochs"] or 1
steps = epochs * -(-len(loader) // parts)
schedule = get_linear_schedule_with_warmup(optimizer, int(recipe["warmupShare"] * steps), steps)

for epoch in range(epochs):
    total = 0.0
    for batch in loader:
        with accelerator.accumulate(model):
            loss = model(**batch)
            accelerator.backward(loss)
            total += loss.item()
            if accelerator.sync_gradients:
                accelerator.clip_grad_norm_(model.parameters(), recipe["clipNorm"])
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
    accelerator.print(f"epoch {epoch + 1}: loss {total / len(loader):.3f} on {accelerator.num_processes} processes")

if accelerator.is_main_process:
    t5.save_pretrained(out)
    shutil.copyfile(start / "tokenizer.json", out / "tokenizer.json")
    (out / "pdmr-export.json").write_text(json.dumps({**receipt, "steps": receipt["steps"] + steps}, indent=2))
accelerator.end_training()
