"""The review of a production register: is the wall acceptable, and is the plant in control?

`run.review` takes these steps, on the `terms` that it is given.

    register     rows -> results, each with what is wrong with its row
    acceptance   results + specification -> `verdict`: the clauses. It takes no model, and rests on
      batches      which results are one batch, and the order of casting
      limits       the limits and the age that each result is held to
      sets         a batch's specimens as sets, cores and later results
    status       each batch and each location, by its measurements alone
    mixes        what a model says of each row's mix
    control      outliers and drift
    forecast     a forecast for each batch that awaits its result
    answer       all of that as JSON, sentences and columns
"""
