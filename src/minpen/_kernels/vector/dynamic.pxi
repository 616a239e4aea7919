# The O(Dn²) dynamic program.
