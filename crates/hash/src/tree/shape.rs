//! The layers of a tree, which follow from its matrices' heights alone, and verifying an opening.

use std::ops::Range;

use papilio_field::Field;
use papilio_hal::{AsFormat, Result, bail};

use super::Opening;
use crate::HashFunction;
use crate::hasher::MAX_UNITS;
use crate::host::{Ends, Part, Rows};

/// How a tree is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct TreeOptions {
    arity: usize,
    cap_height: usize,
}

/// Binary, and committed to by its root.
impl Default for TreeOptions {
    fn default() -> Self {
        Self { arity: 2, cap_height: 0 }
    }
}

impl TreeOptions {
    /// The children of a node: a power of two.
    pub fn arity(self, arity: usize) -> Self {
        Self { arity, ..self }
    }

    /// How many layers below the root the commitment is. Paths end there.
    pub fn cap_height(self, cap_height: usize) -> Self {
        Self { cap_height, ..self }
    }
}

/// The size of one of a tree's matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dimensions {
    /// Its rows: a power of two.
    pub height: usize,
    /// The base elements of a row.
    pub width: usize,
}

/// All that a verifier knows of a tree beforehand: its hash, its options and the sizes of its matrices.
///
/// The tallest matrices give the leaves. A shorter one joins the layer of its own height, where each node becomes
/// the parent of itself and of its row's digest. Where a full step would pass such a layer, the step is binary,
/// and zero digests stand for the missing children. These are Plonky3's trees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeShape {
    pub(super) function: HashFunction,
    pub(super) arity: usize,
    pub(super) matrices: Vec<Dimensions>,
    /// From the leaves to the root.
    pub(super) layers: Vec<Layer>,
    cap_layer: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layer {
    /// Its first digest among those of the whole tree.
    pub start: usize,
    pub nodes: usize,
    /// With the zeros that its parent's missing children are.
    pub padded: usize,
    /// How many of its nodes one of the next layer has as children.
    pub step: usize,
}

impl TreeShape {
    /// Checks that there is such a tree.
    pub fn new(function: &HashFunction, options: TreeOptions, matrices: &[Dimensions]) -> Result<Self> {
        let TreeOptions { arity, cap_height } = options;
        if !arity.is_power_of_two() || !(2..=function.largest_arity()).contains(&arity) {
            bail!(
                InvalidArgument,
                "the arity of {function} is a power of two from 2 to {}, not {arity}",
                function.largest_arity()
            );
        }
        if let Some(Dimensions { height, .. }) =
            matrices.iter().find(|matrix| !matrix.height.is_power_of_two() || matrix.height >> 48 != 0)
        {
            bail!(InvalidLength, "a matrix has {height} rows, which is not a power of two up to 2^47");
        }
        if matrices.iter().any(|matrix| !(1..=MAX_UNITS).contains(&matrix.width)) {
            bail!(InvalidLength, "a matrix has no columns, or more than {MAX_UNITS}");
        }
        let Some(mut nodes) = matrices.iter().map(|matrix| matrix.height).max() else {
            bail!(InvalidArgument, "a tree needs a matrix");
        };
        let (mut layers, mut start) = (Vec::new(), 0);
        while nodes > 1 {
            let passes_a_matrix =
                matrices.iter().any(|matrix| ((nodes / arity).max(1) + 1..nodes).contains(&matrix.height));
            let (step, padded) = (if passes_a_matrix { 2 } else { arity }, nodes.max(arity));
            layers.push(Layer { start, nodes, padded, step });
            (start, nodes) = (start + padded, (nodes / step).max(1));
        }
        layers.push(Layer { start, nodes: 1, padded: 1, step: 1 });
        let Some(cap_layer) = (layers.len() - 1).checked_sub(cap_height) else {
            bail!(OutOfRange, "a cap of height {cap_height} is above the tree, whose own is {}", layers.len() - 1);
        };
        if let Some(short) = matrices.iter().find(|matrix| matrix.height < layers[cap_layer].nodes) {
            bail!(
                OutOfRange,
                "a cap of {} digests would not commit to the matrix of {} rows",
                layers[cap_layer].nodes,
                short.height
            );
        }
        Ok(Self { function: function.clone(), arity, matrices: matrices.to_vec(), layers, cap_layer })
    }

    /// Its hash.
    pub fn function(&self) -> &HashFunction {
        &self.function
    }

    /// The rows of its tallest matrix.
    pub fn height(&self) -> usize {
        self.layers[0].nodes
    }

    /// The size of all its digests.
    pub fn bytes(&self) -> usize {
        self.root_bytes().end
    }

    /// Whether `opening` holds row `row` of the matrices that `cap` commits to. Nothing that a prover gives is an
    /// error here: it is only no proof.
    pub fn verify(&self, cap: &[u8], row: usize, opening: &Opening) -> Result<bool> {
        self.expect_row(row)?;
        let (function, size) = (&self.function, self.function.digest_bytes());
        let field = Field::<u8>::new(function.field())?;
        let is_valid = |bytes: &[u8]| field.format().check(bytes).is_ok();
        let is_row =
            |(bytes, matrix): (&Vec<u8>, &Dimensions)| bytes.len() == matrix.width * field.width() && is_valid(bytes);
        let is_well_formed = opening.rows.len() == self.matrices.len()
            && opening.rows.iter().zip(&self.matrices).all(is_row)
            && opening.siblings.len() == self.siblings(row).count() * size
            && cap.len() == self.cap_bytes().len()
            && (function.permutation().is_none() || is_valid(&opening.siblings));
        if !is_well_formed {
            return Ok(false);
        }

        let digest_of_rows = |height: usize| {
            let rows = opening.rows.iter().zip(&self.matrices).filter(|(_, matrix)| matrix.height == height);
            let parts: Vec<_> =
                rows.map(|(bytes, matrix)| (bytes.as_ptr().cast_mut(), Part::dense(matrix.width))).collect();
            let (mut digest, states) = (vec![0; size], Rows { parts: &[], width: 0, range: 0..0 });
            let ends = Ends { begin: 0, states, digests: Some(&mut digest) };
            // SAFETY: each part is one whole row, and is only read.
            (!parts.is_empty()).then(|| unsafe {
                function.host().hash_rows(&Rows { parts: &parts, width: field.width(), range: 0..1 }, ends)
            })?;
            Some(digest)
        };
        let (mut node, mut place, mut siblings) =
            (digest_of_rows(self.height()).unwrap_or_default(), row, &opening.siblings[..]);
        for (layer, above) in self.layers[..self.cap_layer].iter().zip(&self.layers[1..]) {
            let own;
            (own, siblings) = siblings.split_at((layer.step - 1) * size);
            let (before, after) = own.split_at(place % layer.step * size);
            function.compress(&[before, &node, after].concat(), layer.step, self.arity, &mut node);
            if let Some(joining) = digest_of_rows(above.nodes) {
                function.compress(&[&node[..], &joining].concat(), 2, self.arity, &mut node);
            }
            place /= layer.step;
        }
        Ok(cap[place * size..][..size] == node)
    }

    /// Refuses a row that the tallest matrix does not have.
    #[doc(hidden)]
    pub fn expect_row(&self, row: usize) -> Result<()> {
        if row >= self.height() {
            bail!(OutOfRange, "the tree has {} rows, so it has no row {row}", self.height());
        }
        Ok(())
    }

    /// The digests of a row's path, by their number in the whole tree.
    #[doc(hidden)]
    pub fn siblings(&self, row: usize) -> impl Iterator<Item = usize> {
        self.layers[..self.cap_layer].iter().flat_map(move |layer| {
            let place = row / (self.height() / layer.nodes);
            let first = place - place % layer.step;
            (first..first + layer.step).filter(move |&other| other != place).map(|other| layer.start + other)
        })
    }

    /// The digests beside some rows' paths that lie on none of them, in the order of their numbers.
    pub(super) fn frontier(&self, rows: &[usize]) -> Vec<usize> {
        let (mut known, mut frontier) = (rows.to_vec(), Vec::new());
        known.sort_unstable();
        known.dedup();
        for layer in &self.layers[..self.cap_layer] {
            let mut parents = Vec::with_capacity(known.len());
            for family in known.chunk_by(|a, b| a / layer.step == b / layer.step) {
                let parent = family[0] / layer.step;
                let children = parent * layer.step..(parent + 1) * layer.step;
                frontier.extend(children.filter(|child| !family.contains(child)).map(|child| layer.start + child));
                parents.push(parent);
            }
            known = parents;
        }
        frontier
    }

    /// Where the cap is among the tree's bytes.
    #[doc(hidden)]
    pub fn cap_bytes(&self) -> Range<usize> {
        let (layer, above) = (self.layers[self.cap_layer], &self.layers[self.cap_layer..]);
        self.digest_range(layer.start, layer.padded.min(above.iter().map(|layer| layer.step).product()))
    }

    /// Where the root is among the tree's bytes.
    #[doc(hidden)]
    pub fn root_bytes(&self) -> Range<usize> {
        self.digest_range(self.layers[self.layers.len() - 1].start, 1)
    }

    pub(super) fn digest_range(&self, first: usize, count: usize) -> Range<usize> {
        first * self.function.digest_bytes()..(first + count) * self.function.digest_bytes()
    }

    /// The counts of equal, independent subtrees that the lower layers can be cut into, from 1 up.
    #[doc(hidden)]
    pub fn cuts(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().rev().map(|layer| layer.nodes).filter(|&nodes| nodes == 1 || nodes >= self.arity)
    }

    /// One of `count` equal subtrees, of the matrices that have a row for each, and the tree above all their roots.
    /// The upper one has no matrix for its first layer.
    #[doc(hidden)]
    pub fn cut(&self, count: usize) -> [Self; 2] {
        let joint = self.layers.iter().position(|layer| layer.nodes == count).expect("the count is one of the cuts");
        let of = |layers: &[Layer], share: usize, keeps: &dyn Fn(usize) -> bool| {
            let mut start = 0;
            let layer = |&Layer { nodes, padded, step, .. }: &Layer| {
                let (nodes, padded) = (nodes / share, if share > 1 { nodes / share } else { padded });
                start += padded;
                Layer { start: start - padded, nodes, padded, step }
            };
            let matrices = self.matrices.iter().filter(|matrix| keeps(matrix.height));
            let matrices = matrices.map(|matrix| Dimensions { height: matrix.height / share, ..*matrix }).collect();
            Self { layers: layers.iter().map(layer).collect(), matrices, cap_layer: 0, ..self.clone() }
        };
        [
            of(&self.layers[..=joint], count, &|height| height >= count),
            of(&self.layers[joint..], 1, &|height| height < count),
        ]
    }

    /// Where each layer's nodes are among the tree's bytes, from the leaves up.
    #[doc(hidden)]
    pub fn layer_bytes(&self) -> impl Iterator<Item = Range<usize>> {
        self.layers.iter().map(|layer| self.digest_range(layer.start, layer.nodes))
    }
}
