version: 2
description: 477 replies that draw on retrieved passages, rated from 1 to 4, and two recorded scores
source: https://github.com/IBM/mt-rag-benchmark
licence: Apache-2.0
citation: >-
  Katsis et al. 2025. MTRAG: A Multi-Turn Conversational Benchmark for Evaluating
  Retrieval-Augmented Generation Systems
labelled_by: Seven annotators, about three for each reply.
label_means: >-
  The last reply of each item was rated on four criteria: 1 is no, 2 mostly no, 3 mostly yes and 4
  yes. The question faithfulness takes 3 or 4 as a pass, and faithfulness-rating keeps the rating.
limits: >-
  The raters agree poorly: scored against the others, a rater finds unfaithful replies with a
  precision of 0.61. The replies come from 20 conversations, which are the groups. The passages
  stand in the transcript as a tool's result. The judges rl_f and rb_llm published scores from 0 to
  1, so their thresholds are fitted on dev, and rb_llm was asked about more than faithfulness.
questions:
  faithfulness: {level: conversation, certified_class: fail}
  faithfulness-rating: {level: conversation, scale: 1-4}
  appropriateness: {level: conversation, scale: 1-4}
  naturalness: {level: conversation, scale: 1-4}
  completeness: {level: conversation, scale: 1-4}
download:
  loader: mtrag
  repository: IBM/mt-rag-benchmark
  commit: cc5b1d481b391181b89f7ced860308482e785463
  files:
    mtrag-human/evaluations/reference_subset_with_human_evaluations.json:
      ba8518617eca8dd31cadfcbbec1e3b38464e3c6cea33d902865e4acd05e8673e
