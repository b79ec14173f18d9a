from editval.stats.intervals import Scale as Scale
from editval.stats.intervals import average_interval

continuous_interval = average_interval
