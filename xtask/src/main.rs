//! Development tasks of Papilio.

fn main() {}
