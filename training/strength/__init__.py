"""Concrete models: the starter, and training on a site's own results.

`train` takes these steps, for strength and then for each further property:

    programme, grouping   the model's inputs, and which results are of one mix or one batch
    screening             zeros and typing errors
    validation            a fit without each fold of mixes, and then a fit to them all
    calibration           the members' weights and the interval's size, from the held-out errors
    packaging             the card's entries, with the domain (region) and the graph (export)
    summary, sections     what the user is told, and the report (with analyses and plots)

One fit is an `ensemble`:

    features, ageing      a mix and an age as numbers
    prior                 the law that the results depart from
    covariance            how they may depart from it, term by term
    likelihood            the size of each term, from the results
    process               the Gaussian process: the first member, and the variance
    members, network      the network and the support vector regression
    paper                 those two by the paper's own recipe, as a baseline
"""
