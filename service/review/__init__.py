"""The review of a production register: is the wall acceptable, and is the plant in control?

`run.review` takes these steps.

    register     rows -> results, each with what is wrong with its row
    acceptance   results + specification -> verdict: the clauses. It takes no model, and rests on
      batches      which results are one batch, and the order of casting
      limits       the limits and the age that each result is held to
      sets         a batch's specimens as sets, cores and later results
    status       each batch and each location, by its measurements alone
    outlook      a `forecast` for each batch that awaits its result
    control      outliers and drift
    answer       the verdict as JSON (`schema`), with `wording`, `notes` and each row's `columns`
"""
