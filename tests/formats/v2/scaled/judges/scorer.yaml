kind: recorded
verdicts: scores.csv
threshold: dev
