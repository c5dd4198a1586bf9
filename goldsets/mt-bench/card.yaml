version: 2
description: 120 pairs of chats with people's preferences, and six recorded judges
source: https://github.com/nitaytech/AltTest
licence: None stated
citation: >-
  Calderon, Reichart and Dror 2025. The Alternative Annotator Test for LLM-as-a-Judge. ACL.
  arXiv:2501.10970
labelled_by: Three of MT-Bench's annotators, two or three for each pair.
label_means: Which of two models answered the same prompts better, or a tie.
limits: >-
  Pairs on one MT-Bench question are a group. A pair that was rated on its first turn is cut there,
  although the published prompts show the judges both turns. The judges' answers were published for
  one order, so how far they follow position is not known.
questions:
  better: {level: conversation, scale: pairwise}
download:
  loader: mt-bench
  repository: nitaytech/AltTest
  commit: 18428b1f4f34ac61c4978bc180263b90111e7337
  files:
    data/mtbench/human_annotations.json:
      b4435d1878cec02169b57050bf6b40585c9d3661a95f2be1a023dafb58b45f6d
    data/mtbench/llm_annotations.json:
      6c77d271a09f3cff2dcb05dda859358434e3c38e6141316b94d6feaff843e995
    data/mtbench/prompts.json:
      7a82f471c23c7b905c5e720682c19ec22dbd2a1e2f46381194ee05e95bde1228
