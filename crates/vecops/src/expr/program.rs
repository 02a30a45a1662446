//! An expression as a list of steps, apart from the buffers and values that it runs on.

use std::collections::HashMap;

use papilio_field::Scalar;
use papilio_hal::{RawView, Result, bail};

use super::{Column, Expr, Node, Operator};
use crate::engine::{Domain, Engine};

/// Operands are earlier steps. Columns, rotations and constants are those of the [`Bindings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Load {
        column: usize,
        rotation: Option<usize>,
    },
    Constant(usize),
    /// Takes three constants: the first value, the ratio and [`Constant::Leap`].
    Powers(usize),
    /// A base element as an element of the extension.
    Lift(usize),
    /// On operands of one domain.
    Binary(Operator, usize, usize),
    /// An extension element times a base element.
    MulBase(usize, usize),
    /// A step times a [`Constant::Factor`].
    Scale(usize, usize),
}

impl Step {
    pub fn operands(self) -> impl Iterator<Item = usize> {
        let operands = match self {
            Self::Load { .. } | Self::Constant(_) | Self::Powers(_) => [None, None],
            Self::Lift(a) | Self::Scale(a, _) => [Some(a), None],
            Self::Binary(_, a, b) | Self::MulBase(a, b) => [Some(a), Some(b)],
        };
        operands.into_iter().flatten()
    }
}

/// All that a kernel depends on. The last step is the result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Program {
    pub steps: Vec<(Step, Domain)>,
}

impl Program {
    pub fn has_powers(&self) -> bool {
        self.steps.iter().any(|(step, _)| matches!(step, Step::Powers(_)))
    }
}

pub enum Constant<'a> {
    Element(&'a Scalar),
    Factor(&'a Scalar),
    /// The factor that takes a geometric sequence of this ratio from a thread's index to its next.
    Leap(&'a Scalar),
}

/// What one run of a [`Program`] is given.
#[derive(Default)]
pub struct Bindings<'a> {
    pub columns: Vec<(RawView<'a>, Domain)>,
    /// A column, and by how much it is rotated.
    pub rotations: Vec<(usize, usize)>,
    pub constants: Vec<Constant<'a>>,
}

pub fn lower<'a>(engine: &Engine, expr: &'a Expr<'a>) -> Result<(Program, Bindings<'a>)> {
    let mut lowering = Lowering {
        engine,
        program: Program::default(),
        bindings: Bindings::default(),
        visited: HashMap::new(),
        known_steps: HashMap::new(),
        operations: 0,
    };
    let result = lowering.visit(expr)?;
    lowering.lifted(result);
    Ok((lowering.program, lowering.bindings))
}

struct Lowering<'e, 'a> {
    engine: &'e Engine,
    program: Program,
    bindings: Bindings<'a>,
    /// Scalars are told apart by node and never by value, so that values cannot change the program.
    visited: HashMap<*const Node<'a>, usize>,
    known_steps: HashMap<Step, usize>,
    operations: usize,
}

impl<'a> Lowering<'_, 'a> {
    fn visit(&mut self, expr: &'a Expr<'a>) -> Result<usize> {
        let node = &*expr.node;
        if let Some(&step) = self.visited.get(&(node as *const _)) {
            return Ok(step);
        }
        let step = match node {
            Node::Column(column) => self.load(column)?,
            Node::Scalar(value) => {
                let constant = self.constant(value, Constant::Element)?;
                self.push(Step::Constant(constant), Domain::Whole)
            }
            Node::Powers { first, ratio } => {
                let constants = self.constant(first, Constant::Element)?;
                self.constant(ratio, Constant::Element)?;
                self.constant(ratio, Constant::Leap)?;
                self.push(Step::Powers(constants), Domain::Whole)
            }
            Node::Binary(operator, left, right) if self.operations < Expr::MAX_OPERATIONS => {
                self.operations += 1;
                self.binary(*operator, left, right)?
            }
            Node::Binary(..) | Node::TooLarge => bail!(
                InvalidArgument,
                "the expression has more than {} operations: compute it in parts",
                Expr::MAX_OPERATIONS
            ),
        };
        self.visited.insert(node, step);
        Ok(step)
    }

    fn load(&mut self, &Column { view, rotation }: &Column<'a>) -> Result<usize> {
        let domain = self.engine.domain_of(view)?;
        let Bindings { columns, rotations, .. } = &mut self.bindings;
        let column = index_or_push(columns, (view, domain), |known| known.0.same_as(&view) && known.1 == domain);
        if column >= Expr::MAX_COLUMNS {
            bail!(InvalidArgument, "the expression reads more than {} columns: compute it in parts", Expr::MAX_COLUMNS);
        }
        let rotation = rotation.map(|by| index_or_push(rotations, (column, by), |known| *known == (column, by)));
        Ok(self.push(Step::Load { column, rotation }, domain))
    }

    fn binary(&mut self, operator: Operator, left: &'a Expr<'a>, right: &'a Expr<'a>) -> Result<usize> {
        if operator == Operator::Mul {
            for (scaled, scalar) in [(left, right), (right, left)] {
                if let Node::Scalar(value) = &*scalar.node {
                    let scaled = self.visit(scaled)?;
                    if self.domain(scaled) == Domain::Base {
                        let scalar = self.visit(scalar)?;
                        return Ok(self.push(Step::MulBase(scalar, scaled), Domain::Whole));
                    }
                    let factor = self.constant(value, Constant::Factor)?;
                    return Ok(self.push(Step::Scale(scaled, factor), Domain::Whole));
                }
            }
        }
        let (a, b) = (self.visit(left)?, self.visit(right)?);
        Ok(match (operator, self.domain(a), self.domain(b)) {
            (_, Domain::Base, Domain::Base) => self.push(Step::Binary(operator, a, b), Domain::Base),
            (Operator::Mul, Domain::Whole, Domain::Base) => self.push(Step::MulBase(a, b), Domain::Whole),
            (Operator::Mul, Domain::Base, Domain::Whole) => self.push(Step::MulBase(b, a), Domain::Whole),
            _ => {
                let step = Step::Binary(operator, self.lifted(a), self.lifted(b));
                self.push(step, Domain::Whole)
            }
        })
    }

    fn constant(&mut self, value: &'a Scalar, kind: fn(&'a Scalar) -> Constant<'a>) -> Result<usize> {
        self.engine.field.check(value)?;
        self.bindings.constants.push(kind(value));
        Ok(self.bindings.constants.len() - 1)
    }

    fn domain(&self, step: usize) -> Domain {
        self.program.steps[step].1
    }

    fn lifted(&mut self, step: usize) -> usize {
        match self.domain(step) {
            Domain::Whole => step,
            Domain::Base => self.push(Step::Lift(step), Domain::Whole),
        }
    }

    fn push(&mut self, step: Step, domain: Domain) -> usize {
        let steps = &mut self.program.steps;
        *self.known_steps.entry(step).or_insert_with(|| {
            steps.push((step, domain));
            steps.len() - 1
        })
    }
}

fn index_or_push<T>(items: &mut Vec<T>, item: T, matches: impl Fn(&T) -> bool) -> usize {
    items.iter().position(matches).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
