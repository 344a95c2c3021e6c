"""Mix design: mixes that meet a whole specification, or else the trials that would find one.

Start at `answer.design`. It checks the request against the model (`brief`), searches the mixes that
can be batched (`space`, `search`) for the best chance of meeting every limit (`chance`), and says
what stands in the way (`advice`). Trial mixes come from `first_trials` or `next_trials`, and
`sheet` lays the answer out as a table.
"""

from service.design.answer import design
from service.design.schema import Design, DesignRequest
from service.design.sheet import design_sheet

__all__ = ["Design", "DesignRequest", "design", "design_sheet"]
