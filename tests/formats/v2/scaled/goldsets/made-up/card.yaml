version: 2
labelled_by: ''
label_means: ''
dev_share: 0.3
questions:
  resolved:
    level: conversation
    certified_class: pass
    guideline: ''
  helpful:
    level: conversation
    scale: 1-3
    guideline: ''
