//! What a device knows of its elements.

use std::fmt;
use std::sync::Arc;

/// The size and the meaning of a buffer's elements. Operations refuse to mix unequal types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ElementType {
    bytes: usize,
    tag: Arc<str>,
}

impl ElementType {
    /// Elements of `bytes` bytes. Two types are equal if their sizes and tags are.
    #[doc(hidden)]
    pub fn new(bytes: usize, tag: &str) -> Self {
        Self { bytes, tag: tag.into() }
    }

    /// The size of one element on the device.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// What the elements mean. Plain data has an empty tag.
    #[doc(hidden)]
    pub fn tag(&self) -> &str {
        &self.tag
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tag() {
            "" => write!(f, "plain {}-byte data", self.bytes),
            tag => f.write_str(tag),
        }
    }
}
