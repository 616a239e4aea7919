# Binds the pruned engine in csrc/.
