"""Whether a cement grout will permeate a soil.

A question passes through these modules in turn:

    case              its fields, and the checks that they can be real
    bounds            the worst and the best case that what is known allows (with grading and spt)
    verdict           the steps from those two to a verdict (with criteria, scoring and domain)
    next_measurement  for an undecided case, the measurement that would decide it
    reasons, notes    the verdict's ground in a sentence, and what else to know
    predictor         all of these together, as the columns of an answer

Many samples at once go on through these:

    cements           each candidate cement's answer
    trial_order       the samples to try first
    investigation     the answers by stratum and by borehole (with strata)

The rule base itself is in anfis, membership and monotonicity, and its files in rulebook and fis.
"""
