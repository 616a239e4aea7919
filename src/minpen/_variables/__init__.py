"""Variable selection in linear regression, and denoising in orthonormal bases."""
