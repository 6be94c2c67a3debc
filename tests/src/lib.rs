//! Whole-channel tests on the simulated network.
