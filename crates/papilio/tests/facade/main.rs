//! The facade's calls against other libraries and public vectors.

mod fft;
