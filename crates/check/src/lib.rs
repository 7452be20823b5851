//! Finds missing waits, hazards and wrong resource counts in AMD GPU code.
