version: 2
description: 1,008 aspects of restaurant reviews in three classes, and six recorded judges
source: https://github.com/nitaytech/AltTest
licence: None stated
citation: >-
  Calderon, Reichart and Dror 2025. The Alternative Annotator Test for LLM-as-a-Judge. ACL.
  arXiv:2501.10970
labelled_by: Ten of CEBaB's annotators, four for each item.
label_means: >-
  What a review says of one aspect, such as the food. The class unknown is an answer, and not an
  abstention.
limits: >-
  These are restaurant reviews and not conversations, so the set only checks the handling of
  classes. The texts are not published here, so only recorded judges can be measured. The aspects
  of one review are a group.
questions:
  sentiment: {level: conversation, scale: [Positive, Negative, unknown]}
download:
  loader: cebab-aspects
  repository: nitaytech/AltTest
  commit: 18428b1f4f34ac61c4978bc180263b90111e7337
  files:
    data/cebab_aspects/human_annotations.json:
      fe1e537aadd2c1c81dd79c2defd83e27676f4992bb19f7a015bf2a26b822bea8
    data/cebab_aspects/llm_annotations.json:
      439f0bf0e56fc8d25cd2dabcb938c8cffade773d762a3bb658f77296106442e0
