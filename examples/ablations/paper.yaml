# The paper's four questions. Cells with equal settings run once, so there are eight runs for each seed.
title: The paper's ablations
base: { preset: paper, loss: single-target }
groups:
  - name: passages
    cells:
      - name: single-id
        settings: { identifier: single-id }
        published: { NQ320K: 40.54, MS MARCO: 19.80 }
      - &rnid
        name: rnid
        settings: { identifier: rnid }
        published: { NQ320K: 45.62, MS MARCO: 22.73 }
      - &tc-id
        name: tc-id
        settings: { identifier: tc-id }
        published: { NQ320K: 53.60, MS MARCO: 29.69 }
  - name: identifiers
    cells:
      - *rnid
      - name: pt-id
        settings: { identifier: pt-id }
        published: { NQ320K: 48.81, MS MARCO: 28.61 }
      - name: tc-id-reversed
        settings: { identifier: tc-id-reversed }
        published: { NQ320K: 49.34, MS MARCO: 28.92 }
      - *tc-id
  - name: labels
    settings: { identifier: tc-id, loss: multi-target }
    cells:
      - name: synthetic-only
        published: { NQ320K: 54.60, MS MARCO: 34.68 }
      - name: all-passages
        labels: true
        settings: { alignment: all-passages }
        published: { NQ320K: 67.59 }
      - name: best-passage
        labels: true
        settings: { alignment: best-passage }
        published: { MS MARCO: 37.71 }
  - name: loss
    settings: { identifier: tc-id }
    cells:
      - name: single-target
        settings: { loss: single-target }
        published: { NQ320K: 53.60, MS MARCO: 29.69 }
      - name: multi-target
        settings: { loss: multi-target }
        published: { NQ320K: 54.60, MS MARCO: 34.68 }
