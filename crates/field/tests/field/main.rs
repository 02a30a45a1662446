//! Fields against big integers and against other libraries.

mod descriptions;
mod from_ff;
mod host;
mod plonky3;
mod samples;
