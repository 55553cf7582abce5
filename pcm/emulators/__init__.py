"""HTTP servers that speak each platform's protocol, for tests, the demo and benchmarks."""
