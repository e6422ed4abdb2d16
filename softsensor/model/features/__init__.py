"""From windows and assays in plant units to the rows that the LSSVMs see."""
