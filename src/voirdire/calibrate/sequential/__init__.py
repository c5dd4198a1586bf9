"""Certify on a pool of traffic, labelling until the evidence says stop.

A pool is a random sample of traffic in a fixed random order. Its parts fit together like this:

- A `Reading` holds one judge's verdicts on the start of the pool.
- `Queues` sorts those items by verdict, such as passes and the rest. Raters label each queue in order.
- A `Claim` says that a queue's mean score is above a floor, and holds the scores so far.
- A `Bet` is a claim with the evidence that the policy asks of it. It is tested after every label.
- A `Walk` is all of a judge's claims. The certificate stores it, so that a later policy can decide again.
"""
