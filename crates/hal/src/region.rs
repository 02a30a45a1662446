//! Equally spaced runs of bytes, and when two such sets meet.

/// `rows` runs of `width` bytes that start `pitch >= width` bytes apart, the first at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first byte.
    pub offset: usize,
    /// Bytes in a run.
    pub width: usize,
    /// The number of runs.
    pub rows: usize,
    /// Bytes from the start of one run to the start of the next.
    pub pitch: usize,
}

impl Region {
    /// One run.
    pub fn dense(offset: usize, bytes: usize) -> Self {
        Self { offset, width: bytes, rows: 1, pitch: bytes }
    }

    /// Several runs, of `unit`-byte elements from `offset` on, which are known to lie in an allocation.
    pub(crate) fn of_runs(offset: usize, run: usize, rows: usize, stride: usize, unit: usize) -> Self {
        if rows <= 1 || run == 0 || run == stride {
            return Self::dense(offset, run * rows * unit);
        }
        Self { offset, width: run * unit, rows, pitch: stride * unit }
    }

    /// The bytes in all runs together.
    pub fn bytes(&self) -> usize {
        self.width * self.rows
    }

    fn end(&self) -> usize {
        self.offset + (self.rows - 1) * self.pitch + self.width
    }

    /// Whether the two may share a byte. It is exact unless both have several runs, of different pitch.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        if self.width == 0 || other.width == 0 || self.end() <= other.offset || other.end() <= self.offset {
            return false;
        }
        let (grid, probe) = if self.rows > 1 { (self, other) } else { (other, self) };
        if grid.rows == 1 || (probe.rows > 1 && probe.pitch != grid.pitch) {
            return true;
        }
        let phase = (probe.offset % grid.pitch + grid.pitch - grid.offset % grid.pitch) % grid.pitch;
        phase < grid.width || phase + probe.width > grid.pitch
    }

    /// Whether every byte of `other` is surely one of these.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self == other || (self.rows == 1 && self.offset <= other.offset && other.end() <= self.end())
    }

    /// A region that holds both. Strips of one matrix stay a strip.
    pub(crate) fn hull(&self, other: &Self) -> Self {
        let offset = self.offset.min(other.offset);
        let width = (self.offset + self.width).max(other.offset + other.width) - offset;
        if self.rows > 1 && (self.rows, self.pitch) == (other.rows, other.pitch) && width < self.pitch {
            return Self { offset, width, ..*self };
        }
        Self::dense(offset, self.end().max(other.end()) - offset)
    }
}

/// Elements from the start of the first of `runs` runs to the end of the last, unless that overflows.
pub(crate) fn extent(run: usize, runs: usize, stride: usize) -> Option<usize> {
    if run == 0 || runs == 0 {
        return Some(0);
    }
    (runs - 1).checked_mul(stride)?.checked_add(run)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn byte_set(region: &Region) -> u64 {
        (0..region.rows).fold(0, |set, row| set | ((1 << region.width) - 1) << (region.offset + row * region.pitch))
    }

    #[test]
    fn relations_agree_with_sets_of_bytes() {
        let mut regions = Vec::new();
        for (offset, width) in (0..9).flat_map(|offset| (0..5).map(move |width| (offset, width))) {
            for (rows, gap) in (1..4).flat_map(|rows| (0..4).map(move |gap| (rows, gap))) {
                regions.push(Region::of_runs(offset, width, rows, width + gap, 1));
            }
        }
        for (a, b) in regions.iter().flat_map(|a| regions.iter().map(move |b| (a, b))) {
            let (set_a, set_b) = (byte_set(a), byte_set(b));
            if a.rows == 1 || b.rows == 1 || a.pitch == b.pitch {
                assert_eq!(a.overlaps(b), set_a & set_b != 0, "{a:?} {b:?}");
            } else {
                assert!(a.overlaps(b) || set_a & set_b == 0, "{a:?} {b:?}");
            }
            assert!(!a.covers(b) || set_b & !set_a == 0, "{a:?} {b:?}");
            assert_eq!((set_a | set_b) & !byte_set(&a.hull(b)), 0, "{a:?} {b:?}");
        }
    }
}
