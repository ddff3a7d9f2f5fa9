//! Runs random shaders under audit.

fn main() {}
