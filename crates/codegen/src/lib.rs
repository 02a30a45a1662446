//! Field arithmetic as device source for Papilio.
