"""Embeds ready-made passages, indexes them and their documents with bm25s, and saves it all."""
import bm25s
import numpy
import Stemmer
import torch
from common import answer, faster_dtype, read_job, seconds
from sentence_transformers import SentenceTransformer

job = read_job()
torch.set_num_threads(job["threads"])


def load(dtype):
    model = SentenceTransformer(job["model"], device="cpu", model_kwargs={"dtype": getattr(torch, dtype)})
    model.max_seq_length = 256
    return model


def trial_in(dtype):
    model = load(dtype)
    return lambda: model.encode(job["passages"][:4])


def ingest(dtype):
    numpy.save(f"{job['folder']}/vectors.npy", load(dtype).encode(job["passages"], normalize_embeddings=True))
    for name in ("documents", "passages"):
        terms = bm25s.tokenize(job[name], stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
        index = bm25s.BM25()
        index.index(terms, show_progress=False)
        index.save(f"{job['folder']}/{name}")


dtype = faster_dtype(job, trial_in)
answer(setting=dtype, seconds=seconds(ingest, dtype))
