"""Forecasts each batch's strength at one age from the register's own earlier batches.

All the work is in log strength, and each step uses only results that existed on the day.

    series     what goes in and what comes out
    levels     at each age, each mix's current level, and each set read against it
    growth     the gain from one age to the target age, as a regression on those readings
    kalman     the bank of Kalman filters that learns that regression
    replay     which forecasts to make, how a batch's are combined, and the self-check
    batches    a review's batches as series, and their forecasts
"""

from service.review.forecast.replay import MAX_CHECKED, forecast_register
from service.review.forecast.series import Forecast, RegisterForecast, Series

__all__ = ["MAX_CHECKED", "Forecast", "RegisterForecast", "Series", "forecast_register"]
