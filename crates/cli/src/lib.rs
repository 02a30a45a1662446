//! The command line of Papilio.
