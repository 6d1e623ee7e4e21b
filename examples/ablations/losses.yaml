# Each loss with the way of scoring a document that suits it.
title: Losses under the default preset
base: { preset: default }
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
