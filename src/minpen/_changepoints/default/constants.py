"""The main numbers that were chosen for the default's accuracy. docs/method.md gives the reasons.

Distances are in local noise units. Prices are in squared standard errors, at the default factor of 2.
"""

# Weights
WINDOW = 30  # steps on each side, over which the local noise is measured
SURPRISE, LEAST_SURPRISE = 3.5, 2.5  # standard errors from which it is believed: in even noise, and in uneven
TAIL, FAR = 2.5, 5.0  # where the tails begin, and the outliers
CHANCE_RUNS = 0.05  # of outliers, that may pass for a level in one signal
HEAVY_TAIL_DAMPING = 0.15  # In the heaviest tails, a point at distance d has weight 1 / (1 + this d²).
CROWDING = 8.0  # times the local share of steps that touch an outlier, the noise there is raised
SHARE_OF_FAR_CHANNELS = 0.1  # from which the whole row is an outlier

# Wander
SIGN_OF_WANDER, SIGN_OF_LEANING = 1.7, 1.35  # the z-scores at which belief starts; one more makes it certain
PRICE_IF_STEADY = 6.25  # of a change, while the noise is measured
PRICE_IF_WANDERING, PRICE_IF_LEANING = 4.5, 2.5  # more
LARGEST_TAIL_PRICE = 40.0  # while the noise is measured. A wave pays nothing for tails, and would win peaks.
PART_PRICE = 4.5  # of a wave, and in each group of a drift
OWN_MODEL_PRICE = 30.0  # for a group

# Selection
SEGMENT_PRICE, SEGMENT_PRICE_IF_WANDERING = 8.0, 2.5  # The second is added.
PLACE_PRICE = 2.5  # times the log of the number of places that a segment could take
GAP_DISCOUNT = 2.0  # the most by which a change is cheaper at a wide gap between probes
TAIL_PRICE = 0.5  # times kurtosis * log(n)² / length
KURTOSIS_PER_SKEW = 7.0  # The kurtosis counts as at least this times the skewness beyond 1.
RARITY_PRICE = 9.0  # times the log of how rare its level is, and its jump
SIMILAR = 0.3  # Levels, or logs of jumps, that lie about this near count as the same.
