"""The columns that say what a row is, whatever its task."""

from service.core.variable import Variable

REFERENCE = Variable("reference", "Reference", "label", levels=())
# For concrete, where the batch went: a panel, a pile or a pour. For a soil, its borehole.
LOCATION = Variable("location", "Location", "label", levels=())
REMARKS = Variable("remarks", "Remarks", "label", levels=())
# A table says "simulated" here, so that no model can pass made-up rows off as measurements.
DATA_ORIGIN = Variable("data_origin", "Data origin", "label", levels=())
