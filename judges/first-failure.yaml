kind: first-failure
description: Names the first turn after which the goal became harder to reach, and where that showed.
model: $default
# To see how far its answers spread, at three times the cost:
# repeats: 3
