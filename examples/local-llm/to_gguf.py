"""Converts SmolLM2-135M-Instruct to GGUF, since conda-forge's llama.cpp ships no converter.

Usage: python to_gguf.py OUT.gguf    (needs: pip install gguf torch transformers)
"""

import json
import sys

import gguf
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = 'HuggingFaceTB/SmolLM2-135M-Instruct'
model, tokenizer = AutoModelForCausalLM.from_pretrained(NAME), AutoTokenizer.from_pretrained(NAME)
config = model.config

writer = gguf.GGUFWriter(sys.argv[1], 'llama')
writer.add_context_length(config.max_position_embeddings)
writer.add_embedding_length(config.hidden_size)
writer.add_feed_forward_length(config.intermediate_size)
writer.add_block_count(config.num_hidden_layers)
writer.add_head_count(config.num_attention_heads)
writer.add_head_count_kv(config.num_key_value_heads)
writer.add_layer_norm_rms_eps(config.rms_norm_eps)
writer.add_rope_freq_base(float(config.rope_parameters['rope_theta']))

tokens = tokenizer.convert_ids_to_tokens(range(config.vocab_size))
merges = json.loads(tokenizer.backend_tokenizer.to_str())['model']['merges']
control = set(tokenizer.added_tokens_decoder)
writer.add_tokenizer_model('gpt2')
writer.add_tokenizer_pre('smollm')
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if i in control else gguf.TokenType.NORMAL for i in range(len(tokens))])
writer.add_token_merges([' '.join(pair) for pair in merges])
writer.add_bos_token_id(tokenizer.bos_token_id)
writer.add_eos_token_id(tokenizer.eos_token_id)
writer.add_add_bos_token(False)
writer.add_chat_template(tokenizer.chat_template)

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
for name, parameter in model.named_parameters():
    weight = parameter.detach().float().numpy()
    if 'q_proj' in name or 'k_proj' in name:
        # llama.cpp rotates neighbouring pairs, where transformers rotates the two halves of a head.
        weight = weight.reshape(-1, 2, config.head_dim // 2, config.hidden_size).swapaxes(1, 2).reshape(weight.shape)
    kind = gguf.GGMLQuantizationType.Q8_0 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
    writer.add_tensor(names.get_name(name, ('.weight',)), gguf.quants.quantize(weight, kind), raw_dtype=kind)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
