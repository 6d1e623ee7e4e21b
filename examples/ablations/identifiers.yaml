# Every built-in identifier under the default preset.
title: Identifiers under the default preset
base: { preset: default }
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
