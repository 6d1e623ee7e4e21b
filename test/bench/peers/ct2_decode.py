"""CTranslate2 int8: sampled queries for prompts, or beam search. It offers no constraint, so a beam runs
for as many tokens as the median identifier has."""
import statistics
import sys

# Its converters would load these, and their memory would count against it.
sys.modules.update(torch=None, transformers=None)

import ctranslate2
from common import answer, load_tokenizer, read_job, seconds, time_queries

job = read_job()
translator = ctranslate2.Translator(job["converted"], compute_type="int8", intra_threads=job["threads"])
tokenizer = load_tokenizer(job["model"], job["maxQueryTokens"])


def translate(texts, **options):
    return translator.translate_batch([encoding.tokens for encoding in tokenizer.encode_batch(texts)], **options)


def sample(prompts):
    results = translate(
        prompts,
        max_batch_size=16,
        beam_size=1,
        num_hypotheses=job["samples"],
        sampling_topk=job["topK"],
        max_decoding_length=job["maxTokens"],
    )
    return [tokenizer.decoder.decode(tokens) for result in results for tokens in result.hypotheses]


if "prompts" in job:
    sample(job["prompts"][:1])
    answer(setting="int8", perSecond=len(job["prompts"]) / seconds(sample, job["prompts"]))
else:
    length = statistics.median_low(len(path) for paths in job["identifiers"] for path in paths)
    beams = {"beam_size": job["beams"], "num_hypotheses": job["beams"], "length_penalty": 0}
    timings = time_queries(
        job, lambda queries: translate(queries, **beams, min_decoding_length=length, max_decoding_length=length)
    )
    answer(setting=f"int8, {length} tokens", **timings)
