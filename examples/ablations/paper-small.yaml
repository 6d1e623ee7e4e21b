# The paper's four questions, cut down to run on a CPU in minutes. The loss, the softmax over the whole
# vocabulary, the alignments and the beam search are the paper's; all that `base` sets is not.
title: The paper's ablations at a small scale
base:
  preset: paper
  loss: single-target
  backbone: google/flan-t5-small
  segmentation: structural
  generator: spans
  filter: null
  model: { adapterRank: 32, precision: int8, lowerCaseQueries: true }
  training: { optimizer: adam, learningRate: 0.006, embeddingLearningRate: 1, batchSize: 32 }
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
    settings:
      identifier: tc-id
      loss: &multi-target { name: multi-target, options: { maxTargets: 3 } }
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
        settings: { loss: *multi-target }
        published: { NQ320K: 54.60, MS MARCO: 34.68 }
