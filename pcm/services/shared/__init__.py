"""What every other package of services builds on. It imports none of them."""
