//! Fields against big integers and against other libraries.

mod host;
mod samples;
