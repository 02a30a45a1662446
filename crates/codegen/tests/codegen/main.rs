//! Generated arithmetic against big integers: in the host model of PTX, and on devices.

mod calls;
mod chains;
mod device;
mod names;
mod samples;
