kind: recorded
verdicts: stars.csv
question: helpful
