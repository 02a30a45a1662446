//! An AIR's symbolic constraints as a flat list, which is quick to compare and to evaluate on any values.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock, Weak};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use p3_air::symbolic::{
    AirLayout, BaseEntry, BaseLeaf, ConstraintLayout, ExtEntry, ExtLeaf, SymbolicExpr, SymbolicExpression,
    SymbolicExpressionExt,
};
use p3_field::{ExtensionField, PrimeCharacteristicRing, PrimeField64};
use papilio_hal::internal::Cache;
use parking_lot::Mutex;

/// The matrices that constraints read, in the order of a program's inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Main,
    Preprocessed,
    Periodic,
    /// Its columns are of the extension.
    Lookups,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Leaf {
    Cell {
        part: Part,
        column: u32,
        is_next: bool,
    },
    Public(u32),
    /// The lookups' challenges, and after them the sum of all fractions.
    Challenge(u32),
    IsFirstRow,
    IsLastRow,
    IsTransition,
    /// So many times one of the extension's basis elements.
    Constant {
        value: u64,
        basis: u8,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Add,
    Sub,
    Mul,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Leaf(Leaf),
    Op(Op, u32, u32),
}

/// It is the same for traces of every height.
#[derive(PartialEq, Eq)]
pub(super) struct Circuit {
    hash: u64,
    /// By [`Part`].
    pub widths: [usize; 4],
    pub public_values: usize,
    nodes: Vec<Node>,
    /// Each constraint's node, and whether it is of the base field. Those of the lookups are the last.
    roots: Vec<(u32, bool)>,
}

const ZERO: Leaf = Leaf::Constant { value: 0, basis: 0 };

impl Circuit {
    pub fn new<F: PrimeField64, E: ExtensionField<F>>(
        layout: &AirLayout,
        order: &ConstraintLayout,
        base: &[SymbolicExpression<F>],
        extension: &[SymbolicExpressionExt<F, E>],
    ) -> Self {
        let (mut list, mut roots) = (List::default(), vec![(0, false); order.total_constraints()]);
        for (&place, constraint) in order.base_indices.iter().zip(base) {
            roots[place] = (list.add(constraint, List::base_leaf), true);
        }
        let extension_leaf = |list: &mut List, leaf: &ExtLeaf<F, E>| match leaf {
            ExtLeaf::Base(expression) => list.add(expression, List::base_leaf),
            ExtLeaf::ExtVariable(variable) => list.push(Node::Leaf(match variable.entry {
                ExtEntry::Permutation { offset } => cell(Part::Lookups, variable.index, offset),
                ExtEntry::Challenge => Leaf::Challenge(variable.index as u32),
                ExtEntry::PermutationValue => Leaf::Challenge(layout.num_permutation_challenges as u32),
            })),
            ExtLeaf::ExtConstant(value) => {
                let zero = list.push(Node::Leaf(ZERO));
                (0..).zip(value.as_basis_coefficients_slice()).fold(zero, |sum, (basis, value)| {
                    let term = list.push(Node::Leaf(Leaf::Constant { value: value.as_canonical_u64(), basis }));
                    list.push(Node::Op(Op::Add, sum, term))
                })
            }
        };
        for (&place, constraint) in order.ext_indices.iter().zip(extension) {
            roots[place] = (list.add(constraint, extension_leaf), false);
        }
        let widths =
            [layout.main_width, layout.preprocessed_width, layout.num_periodic_columns, layout.permutation_width];
        let hash = FixedState::default().hash_one((&list.nodes, &roots));
        Self { hash, widths, public_values: layout.num_public_values, nodes: list.nodes, roots }
    }

    /// An equal circuit that a plan still holds, or else this one. Finding that plan then compares two pointers.
    pub fn shared(self) -> Arc<Self> {
        static KNOWN: LazyLock<Cache<u64, Arc<Mutex<Weak<Circuit>>>>> = LazyLock::new(|| Cache::new(256));
        let slot = KNOWN.get_or_insert(self.hash, Arc::default());
        let known = slot.lock().upgrade();
        let shared = known.filter(|known| **known == self).unwrap_or_else(|| Arc::new(self));
        *slot.lock() = Arc::downgrade(&shared);
        shared
    }

    pub fn operations(&self) -> usize {
        self.nodes.len()
    }

    /// The columns of fractions.
    pub fn lookups(&self) -> usize {
        self.widths[Part::Lookups as usize].saturating_sub(1)
    }

    /// Of all constraints, those that are `denominator * fraction - numerator`. Three on the running sum follow them.
    pub fn of_fractions<'a, V>(&self, constraints: &'a [V]) -> &'a [V] {
        constraints.len().checked_sub(self.lookups() + 3).map_or(&[], |first| &constraints[first..][..self.lookups()])
    }

    pub fn is_of_base_field(&self, constraint: usize) -> bool {
        self.roots[constraint].1
    }

    /// The value of each constraint.
    pub fn walk<V: Copy>(&self, mut leaf: impl FnMut(Leaf) -> V, op: impl Fn(Op, V, V) -> V) -> Vec<V> {
        let mut values = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            values.push(match *node {
                Node::Leaf(which) => leaf(which),
                Node::Op(which, a, b) => op(which, values[a as usize], values[b as usize]),
            });
        }
        self.roots.iter().map(|&(root, _)| values[root as usize]).collect()
    }

    /// The same in one of Plonky3's rings.
    pub fn evaluate<R: PrimeCharacteristicRing + Copy>(&self, leaf: impl FnMut(Leaf) -> R) -> Vec<R> {
        self.walk(leaf, |op, a, b| match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
        })
    }

    /// Whether a lookup reads such a leaf.
    pub fn lookups_read(&self, is_wanted: impl Fn(Leaf) -> bool) -> bool {
        self.lookups() > 0 && self.of_fractions(&self.walk(is_wanted, |_, a, b| a || b)).contains(&true)
    }
}

impl Hash for Circuit {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

fn cell(part: Part, column: usize, offset: usize) -> Leaf {
    Leaf::Cell { part, column: column as u32, is_next: offset > 0 }
}

#[derive(Default)]
struct List {
    nodes: Vec<Node>,
    /// The nodes of the expressions that have several owners, by their addresses.
    shared: HashMap<usize, u32>,
}

impl List {
    fn push(&mut self, node: Node) -> u32 {
        self.nodes.push(node);
        self.nodes.len() as u32 - 1
    }

    fn base_leaf<F: PrimeField64>(&mut self, leaf: &BaseLeaf<F>) -> u32 {
        self.push(Node::Leaf(match leaf {
            BaseLeaf::Variable(variable) => match variable.entry {
                BaseEntry::Main { offset } => cell(Part::Main, variable.index, offset),
                BaseEntry::Preprocessed { offset } => cell(Part::Preprocessed, variable.index, offset),
                BaseEntry::Periodic => cell(Part::Periodic, variable.index, 0),
                BaseEntry::Public => Leaf::Public(variable.index as u32),
            },
            BaseLeaf::IsFirstRow => Leaf::IsFirstRow,
            BaseLeaf::IsLastRow => Leaf::IsLastRow,
            BaseLeaf::IsTransition => Leaf::IsTransition,
            BaseLeaf::Constant(value) => Leaf::Constant { value: value.as_canonical_u64(), basis: 0 },
        }))
    }

    /// With a stack in place of recursion, since a long sum is as deep.
    fn add<L>(&mut self, root: &SymbolicExpr<L>, leaf: impl Fn(&mut Self, &L) -> u32) -> u32 {
        let (mut pending, mut done) = (vec![(root, false, false)], Vec::new());
        while let Some((expression, is_shared, has_operands)) = pending.pop() {
            let address = std::ptr::from_ref(expression).addr();
            if let Some(&known) = is_shared.then(|| self.shared.get(&address)).flatten() {
                done.push(known);
                continue;
            }
            let (op, operands) = match expression {
                SymbolicExpr::Leaf(which) => {
                    done.push(leaf(self, which));
                    continue;
                }
                SymbolicExpr::Add { x, y, .. } => (Op::Add, [Some(x), Some(y)]),
                SymbolicExpr::Sub { x, y, .. } => (Op::Sub, [Some(x), Some(y)]),
                SymbolicExpr::Neg { x, .. } => (Op::Sub, [None, Some(x)]),
                SymbolicExpr::Mul { x, y, .. } => (Op::Mul, [Some(x), Some(y)]),
            };
            if !has_operands {
                pending.push((expression, is_shared, true));
                done.extend(operands[0].is_none().then(|| self.push(Node::Leaf(ZERO))));
                pending.extend(
                    operands.iter().rev().flatten().map(|&operand| (&**operand, Arc::strong_count(operand) > 1, false)),
                );
                continue;
            }
            let (b, a) = (done.pop().expect("it was pushed"), done.pop().expect("it was pushed"));
            done.push(self.push(Node::Op(op, a, b)));
            if is_shared {
                self.shared.insert(address, self.nodes.len() as u32 - 1);
            }
        }
        done[0]
    }
}
