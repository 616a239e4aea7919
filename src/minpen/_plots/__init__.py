"""Pictures of the results. Imported only by `.plot()`, because matplotlib is slow to load."""
