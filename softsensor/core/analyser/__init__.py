"""An online analyser beside the lab. The lab finds its bias, and it corrects what the model misses between assays."""
