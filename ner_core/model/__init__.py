"""Features, the network, the CRF and tagging."""
