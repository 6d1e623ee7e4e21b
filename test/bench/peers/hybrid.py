"""Ranks queries as conventional search would: BM25, MiniLM, their sum, and that with labels or a reranker."""
import bm25s
import numpy
import Stemmer
import torch
from common import answer, faster_dtype, read_job
from sentence_transformers import CrossEncoder, SentenceTransformer

COSINE_WEIGHT = 20
RERANKED = 5

job = read_job()
torch.set_num_threads(job["threads"])
queries, documents = job["queries"], job["documents"]
passages = [passage for document in documents for passage in document["passages"]]
bounds = numpy.cumsum([0] + [len(document["passages"]) for document in documents])


def terms(texts):
    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)


def bm25(texts):
    index = bm25s.BM25()
    index.index(terms(texts), show_progress=False)
    return numpy.stack([index.get_scores(query) if query else numpy.zeros(len(texts)) for query in terms(queries)])


def best_passage(scores):
    return numpy.maximum.reduceat(scores, bounds[:-1], axis=1)


def top(scores):
    return numpy.argsort(-scores, axis=1, kind="stable")[:, :10]


def load(kind, model, dtype):
    loaded = kind(model, device="cpu", model_kwargs={"dtype": getattr(torch, dtype)})
    loaded.max_seq_length = 256
    return loaded


def trial_in(dtype):
    model = load(SentenceTransformer, job["embedder"], dtype)
    return lambda: model.encode(passages[:4])


def reranked(scores):
    ranks = top(scores)
    heads = ranks[:, :RERANKED]
    pairs = [
        (queries[query], passages[bounds[own] + cosines[query, bounds[own] : bounds[own + 1]].argmax()])
        for query, head in enumerate(heads)
        for own in head
    ]
    logits = load(CrossEncoder, job["reranker"], dtype).predict(pairs, activation_fn=torch.nn.Identity())
    totals = numpy.take_along_axis(scores, heads, 1) + numpy.reshape(logits, heads.shape)
    ranks[:, :RERANKED] = numpy.take_along_axis(heads, top(totals), 1)
    return ranks


dtype = faster_dtype(job, trial_in)
embedder = load(SentenceTransformer, job["embedder"], dtype)
cosines = embedder.encode(queries, normalize_embeddings=True) @ embedder.encode(passages, normalize_embeddings=True).T
whole = bm25([document["text"] for document in documents])
labelled = bm25([" ".join([document["text"], *document["labels"]]) for document in documents])
others = best_passage(bm25(passages)) / 2 + COSINE_WEIGHT * best_passage(cosines)
rankings = {
    "BM25": top(whole),
    "MiniLM": top(best_passage(cosines)),
    "hybrid": top(whole / 2 + others),
    "hybrid with labels": top(labelled / 2 + others),
    "hybrid, reranked": reranked(whole / 2 + others),
}
answer(rankings={name: ranks.tolist() for name, ranks in rankings.items()})
