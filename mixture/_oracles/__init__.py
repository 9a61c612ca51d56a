"""The best choices in hindsight: arrays in, arrays out."""
