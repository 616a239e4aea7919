"""The default method for changes in the mean of one channel. docs/method.md describes it."""
