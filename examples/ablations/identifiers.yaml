# Every built-in identifier under the default preset.
title: Identifiers under the default preset
# Term weights find a document whatever its identifier or loss, and would hide the differences.
base: { preset: default, model: { termWeights: false } }
rankings: [model, both]
groups:
  - name: identifiers
    cells:
      - { name: tc-id, settings: { identifier: tc-id } }
      - { name: tc-id-reversed, settings: { identifier: tc-id-reversed } }
      - { name: pt-id, settings: { identifier: pt-id } }
      - { name: single-id, settings: { identifier: single-id } }
      - { name: rnid, settings: { identifier: rnid } }
      - { name: keywords, settings: { identifier: keywords } }
      - { name: semantic, settings: { identifier: semantic } }
