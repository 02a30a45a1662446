//! Number-theoretic transforms and low-degree extension for Papilio.
