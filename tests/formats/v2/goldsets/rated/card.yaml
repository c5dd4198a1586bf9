version: 2
labelled_by: No one; the votes are made up
dev_share: 0.3
questions:
  helpful: {level: conversation, scale: 1-5}
  topic: {level: turn, scale: [billing, delivery]}
  better: {level: conversation, scale: pairwise}
