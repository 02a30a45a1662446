//! A twiddle table as a formula. Each kernel family stores the entries in its own way.

use papilio_field::{FieldSpec, Scalar, reverse_bits};

use super::recipe::Twiddles;

/// For a *window* w of the output index, the *early* bits e of the position and a digit d, the
/// entry is `scale * digit_factor^d * (window_factor * early_root^e * digit_root^d)^w`.
/// It is entry d of row [`row(w, e)`](Table::row).
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Table {
    pub radix_bits: u32,
    pub window_bits: u32,
    pub early_bits: u32,
    /// Rows are numbered like the addresses of the pass, so that neighbours read neighbours.
    pub mirrored: bool,
    pub scale: Scalar,
    pub digit_factor: Scalar,
    pub window_factor: Scalar,
    pub early_root: Scalar,
    pub digit_root: Scalar,
}

/// The entries of one digit and one value of the early bits: `first * ratio^w` for every window w.
pub(crate) struct Progression {
    pub digit: usize,
    pub early: usize,
    pub first: Scalar,
    pub ratio: Scalar,
}

impl Table {
    /// One row: the powers of `ratio`.
    pub fn powers(ratio: Scalar, radix_bits: u32) -> Table {
        Table {
            radix_bits,
            window_bits: 0,
            early_bits: 0,
            mirrored: false,
            scale: Scalar::one(),
            digit_factor: ratio,
            window_factor: Scalar::one(),
            early_root: Scalar::one(),
            digit_root: Scalar::one(),
        }
    }

    pub fn log_rows(&self) -> u32 {
        self.window_bits + self.early_bits
    }

    pub fn log_entries(&self) -> u32 {
        self.log_rows() + self.radix_bits
    }

    pub fn row(&self, window: usize, early: usize) -> usize {
        if self.mirrored {
            reverse_bits(early, self.early_bits) << self.window_bits | window
        } else {
            reverse_bits(window, self.window_bits) << self.early_bits | early
        }
    }

    pub fn twiddles(&self) -> Twiddles {
        let has_window = self.window_bits > 0;
        if !self.scale.is_one() || (has_window && (self.early_bits > 0 || !self.window_factor.is_one())) {
            Twiddles::All
        } else if self.radix_bits > 0 && (has_window || !self.digit_factor.is_one()) {
            Twiddles::AllButFirst
        } else {
            Twiddles::None
        }
    }

    /// The progressions that together hold every entry once.
    pub fn progressions(&self, field: &FieldSpec) -> Vec<Progression> {
        let mut progressions = Vec::with_capacity(1 << (self.radix_bits + self.early_bits));
        let (mut first, mut digit_ratio) = (self.scale.clone(), self.window_factor.clone());
        for digit in 0..1 << self.radix_bits {
            let mut ratio = digit_ratio.clone();
            for early in 0..1 << self.early_bits {
                let next = field.mul(&ratio, &self.early_root);
                progressions.push(Progression { digit, early, first: first.clone(), ratio });
                ratio = next;
            }
            first = field.mul(&first, &self.digit_factor);
            digit_ratio = field.mul(&digit_ratio, &self.digit_root);
        }
        progressions
    }
}
