"""Work on files: backtest, report, input selection, formula and forecast."""
