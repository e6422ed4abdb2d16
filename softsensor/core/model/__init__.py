"""The LSSVM of one sensor: training, fitting and predicting on windows of tag history."""
