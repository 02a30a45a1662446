//! Vector operations over finite fields for Papilio.
