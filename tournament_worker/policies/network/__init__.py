"""Every kind of network, as one graph and a description of its inputs and outputs."""
