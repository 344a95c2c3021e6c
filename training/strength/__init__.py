"""Concrete models: the starter, and training on a site's own results.

`train` takes these steps, for strength and then for each further property:

    programme, grouping   the model's inputs, and which results are of one mix or one batch
    screening             zeros and typing errors
    validation            a fit without each fold, the interval's size, and a fit to them all
    packaging             the card's entries, with the domain (region) and the graph (export)
    summary, sections     what the user is told, and the report (with analyses and plots)

One fit is an `ensemble`. docs/strength.md has its equation:

    features, ageing      a mix and an age as numbers
    observations          the results as departures from the law
    covariance, drift     how they may depart from it, term by term
    priors, likelihood    the size of each term: across programmes, and then from the results
    process               the Gaussian process: the first member, and the variance
    members, network      the network and the support vector regression
    paper                 those two by the paper's own recipe, as a baseline
"""
