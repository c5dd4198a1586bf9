"""The log odds that each sign adds, without and with MiniLM. Written by drift_fit.py."""

WEIGHTS = {
    "any turn": (-1.75, -0.63),
    "goal: answered": (-6.16, -7.69),
    "goal: second": (-4.93, -3.31),
    "goal: complains": (1.35, 0.54),
    "goal: seeks advice": (-1.92, -2.47),
    "before, invites": (-5.47, -6.88),
    "before, answers": (1.33, 1.44),
    "question ignored": (2.58, 3.20),
    "subject announced": (6.02, 5.42),
    "new request": (2.13, 1.63),
    "request echoed": (2.30, 1.19),
    "later replies like the request": (-9.59, -10.45),
    "last reply like the request": (-2.63, -2.02),
    "rest like the goal": (-2.07, -2.42),
    "turn before like the rest": (-6.59, -5.26),
    "user like the reply before": (-0.36, -1.91),
    "turn like the rest": (2.74, 4.51),
    "later, remarks": (1.55, 2.32),
    "later, instructs": (-5.80, -3.72),
    "later, acts": (-7.16, -6.99),
}
