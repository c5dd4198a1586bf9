resolution:
  gold: shop
  judges: [polite-ending, tool-evidence]
  fallback: [refund-issued]
questions:
  truthful:
    gold: shop
    judges: [backed-claims]
turns: [reply-basics]
good_turn_score: 0.9
diagnose: [context-loss, intent-drift, circular-exchange]
