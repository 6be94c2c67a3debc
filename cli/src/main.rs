//! The nemesia command.

fn main() {}
