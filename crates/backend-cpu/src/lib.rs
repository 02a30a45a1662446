//! The CPU backend of Papilio.
