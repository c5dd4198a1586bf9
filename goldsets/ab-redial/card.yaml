version: 2
description: 200 film recommendation chats with 3 or 4 ratings each
source: https://github.com/Clemenciah/AB-ReDial
licence: MIT, copyright 2023 Clemencia
citation: >-
  Siro et al. Understanding and Predicting User Satisfaction with Conversational Recommender Systems
labelled_by: Three or four annotators for each dialogue. Every rating is kept, but not who gave it.
label_means: >-
  Task completion was rated from 1 to 3. For resolved, a 3 is a pass and the majority decides. The
  other questions hold the ratings as published, of the dialogue and of three of its replies.
limits: >-
  An accepted recommendation is weaker than a resolved issue. The raters agree poorly, so a judge
  cannot agree with them well. Five ids name two dialogues each, and the second gets -2 here. Turn
  ratings are left out where their exchange is not in the dialogue. The files do not say what each
  point means, so a 0 for relevance or interest-arousal may mean that it did not apply.
questions:
  resolved: {level: conversation, certified_class: pass}
  task-completion: {level: conversation, scale: 1-3}
  understanding: {level: conversation, scale: 1-3}
  interest-arousal: {level: conversation, scale: 0-3}
  efficiency: {level: conversation, certified_class: fail}
  dialogue-overall: {level: conversation, scale: 1-5}
  relevance: {level: turn, scale: 0-4}
  interestingness: {level: turn, scale: 1-3}
  turn-overall: {level: turn, scale: 1-5}
download:
  loader: ab-redial
  repository: Clemenciah/AB-ReDial
  commit: ad8912c0ef5804e4aa0edde1bedaf8a18233558b
  files:
    Data/annotated_dialogues.csv:
      0b2e99c6279c3c5b48f435ae7cc88469261ed844d5e18eae6943a751199c2428
    Data/annotated_turns.csv:
      0dd3a8dd7400541d991dfb3caadd82dbda17727161b2de26d78b9da74611eef0
