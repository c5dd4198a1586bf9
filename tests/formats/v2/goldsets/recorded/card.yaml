version: 1
dev_share: 0.3
questions:
  resolved:
    level: conversation
    certified_class: pass
    guideline: ''
