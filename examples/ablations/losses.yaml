# Each loss with the way of scoring a document that suits it.
title: Losses under the default preset
# Term weights find a document whatever its identifier or loss, and would hide the differences.
base: { preset: default, model: { termWeights: false } }
rankings: [model, both]
groups:
  - name: losses
    cells:
      - name: single-target-sum
        settings: { loss: single-target, search: { aggregate: sum } }
      - name: multi-target-max
        settings: { loss: multi-target, search: { aggregate: max } }
      - name: marginal-sum
        settings: { loss: marginal, search: { aggregate: sum } }
