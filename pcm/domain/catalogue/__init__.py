"""The catalogue of specs, who may use them, and the matching of imported jobs to them."""
