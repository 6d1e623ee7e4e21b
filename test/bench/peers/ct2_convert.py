"""Converts a T5 folder for CTranslate2, in a process of its own so that no timing or memory figure has it."""
from common import answer, read_job
from ctranslate2.converters import TransformersConverter

job = read_job()
TransformersConverter(job["model"]).convert(job["converted"], quantization="int8")
answer()
