//! A small program as a kernel of its own: `kernels/straight.h` around its statements.

use papilio_field::host::Slices;
use papilio_field::{FieldSpec, Scalar};
use papilio_hal::{Arg, Device, ElementType, Format, Kernel, KernelSource, Result, Stream};

use super::statements::{Ends, print, times_factor};
use super::{Lowered, Run, group_size, rows_source};
use crate::chain::Syntax;
use crate::lazy::{Bounded, Printer, Target};
use crate::program::{Body, Column, Step};
use crate::spelling::{long_macro, matrix_macros};
use crate::{Kind, Program, arithmetic, prepare_factor};

/// OpenCL promises this much room for a kernel's parameters, and each view takes 16 bytes of it.
const PARAMETER_BYTES: usize = 1024;
const VIEW_BYTES: usize = 16;
/// A longer program has enough loads in flight without unrolling.
const MOST_UNROLLED_STEPS: usize = 32;
/// NVRTC takes a lock of the whole process for each pair of loads in a run, which stalls kernels that compile side by
/// side. An empty instruction ends the run, and the assembler still moves loads across it.
const LOADS_IN_A_RUN: usize = 8;
/// A thread pays a whole exponentiation to start a geometric sequence, so there are few threads.
const GROUPS_WITH_POWERS: usize = 6;
/// A compiler's work on a step is about its instructions and this much more.
const STEP_COST: usize = 8;
/// The work that a GPU's compiler does in about three seconds, and a processor's. Beyond it the time soars.
const MOST_COST: [usize; 2] = [22_000, 6_000];

pub(crate) struct Straight {
    program: Program,
    kernel: Kernel,
    constants: Vec<Constant>,
    /// Whether the constants come in a buffer instead of by value.
    in_memory: bool,
    items: usize,
    /// For the leaps of geometric sequences, if there are any.
    slices: Option<Slices>,
}

/// What the kernel is given of a literal's or a parameter's step, and as which kind.
#[derive(Clone, Copy, PartialEq)]
struct Constant {
    step: u32,
    kind: Kind,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Value,
    Factor,
    /// The factor that takes a geometric sequence of this ratio from a thread's row to its next.
    Leap,
}

/// A compiler's work on a sum and on a product of base elements.
fn unit_costs(body: &Body, device: &Device) -> (usize, usize) {
    // A processor's compiler gets wide arithmetic as calls.
    let words = if device.capabilities().is_gpu { body.field.width() / 4 } else { 2 };
    (STEP_COST + 3 * words, STEP_COST + 4 * words * words + 4 * words)
}

pub(super) fn step_costs(body: &Body, device: &Device) -> impl Iterator<Item = usize> {
    let (sum, product) = unit_costs(body, device);
    let degree = |step: &u32| body.kind_of(*step).degree(&body.field);
    body.steps.iter().map(move |(step, kind)| match step {
        Step::Dot(terms) => terms.iter().map(|[a, b]| degree(a) * degree(b) * product).sum(),
        Step::Powers(_) => 3 * kind.degree(&body.field).pow(2) * product,
        _ => kind.degree(&body.field) * sum,
    })
}

/// The most that compiles quickly. The least that an interpreter compiles is a few products.
pub(super) fn most_cost(body: &Body, device: &Device) -> usize {
    let products = 2 * body.field.degree().pow(2) * unit_costs(body, device).1;
    MOST_COST[usize::from(!device.capabilities().is_gpu)].max(products)
}

impl Straight {
    /// Whether a kernel can take the program's matrices.
    pub fn can_run(body: &Body) -> bool {
        (body.matrices.len() + 2) * VIEW_BYTES <= PARAMETER_BYTES
    }

    /// Whether it also compiles quickly.
    pub fn suits(body: &Body, device: &Device) -> bool {
        Self::can_run(body) && step_costs(body, device).sum::<usize>() <= most_cost(body, device)
    }

    pub fn new(program: &Program, device: &Device) -> Result<Self> {
        let (body, field) = (&*program.0, program.field());
        let target = Target::new(field, device.capabilities());
        let printer = Printer::new(&target, "row");
        let mut hooks = Hooks {
            body,
            printer: &printer,
            constants: Vec::new(),
            starts: Vec::new(),
            last: None,
            loads: 0,
            stores: 0,
        };
        print(body, &printer, &mut hooks);
        let Hooks { constants, starts, last, stores, .. } = hooks;
        let (last_kind, last_place) = last.expect("a program ends in a store");

        let elements: usize = constants.iter().map(|constant| constant.length(&target)).sum();
        let numbers = number_count(body);
        let bytes = (8 * numbers + elements.max(1) * field.width()).next_multiple_of(16);
        let in_memory = bytes + (body.matrices.len() + 1) * VIEW_BYTES > PARAMETER_BYTES;
        let widest = body.matrices.iter().map(|matrix| matrix.kind.degree(field)).max().unwrap_or(1);
        let unrolls = stores == 1 && body.steps.len() <= MOST_UNROLLED_STEPS;
        let items = if unrolls { (16 / (widest * field.width())).max(1) } else { 1 };

        let declarations = (0..)
            .zip(&body.matrices)
            .map(|(index, matrix)| format!("{}{}", if index < body.input_count { "const " } else { "" }, matrix.kind));
        let constants_macros = match in_memory {
            true => {
                "#define CONSTANTS VIEW(const Constants, stored)\n#define OPEN_CONSTANTS OPEN(stored)\n#define GIVEN stored->\n"
            }
            false => "#define CONSTANTS Constants constants\n#define OPEN_CONSTANTS\n#define GIVEN constants.\n",
        };
        let (routines, statements) = printer.finish();
        let text = [
            &arithmetic(field, device.capabilities()),
            &rows_source(body),
            &routines,
            &format!(
                "\ntypedef struct __attribute__((aligned(16))) {{ u64 numbers[{numbers}]; base k[{}]; }} Constants;\n",
                elements.max(1)
            ),
            &format!("typedef {last_kind} Result;\n#define ITEMS {items}\n{constants_macros}"),
            &matrix_macros(declarations),
            &long_macro("START_POWERS(row)", &starts),
            &long_macro("COMPUTE(row, result)", &statements),
            &format!("#define STORE(row, result) {last_kind}_store({last_place}, result)\n"),
            include_str!("../../kernels/straight.h"),
        ];
        let kernel =
            device.compile_fitted(&KernelSource::new("straight", text.concat()).group_size(group_size(device)))?;
        let slices = body.has_powers().then(|| Slices::new(field));
        Ok(Self { program: program.clone(), kernel, constants, in_memory, items, slices })
    }

    /// The bytes of the kernel's `Constants`, for threads that advance by `leap` rows at a time.
    fn pack(&self, run: &Run<'_>, leap: usize) -> Vec<u8> {
        let (body, field) = (&*self.program.0, self.program.field());
        let strides = run.matrices.iter().flat_map(|matrix| <[usize; 2]>::from(matrix.steps())).map(|step| step as u64);
        let shifts = (0..shift_count(body)).map(|matrix| run.shift(matrix).into());
        let numbers = strides.chain(run.rotations.iter().copied()).chain(shifts);
        let mut bytes: Vec<u8> = numbers.flat_map(u64::to_le_bytes).collect();
        bytes.resize(8 * number_count(body), 0);
        for &Constant { step, kind, role } in &self.constants {
            let value = body.constant(step, run.parameters);
            bytes.extend(match role {
                Role::Value => kind.field(field).encode(value),
                Role::Factor => prepare_factor(&kind.field(field), value),
                Role::Leap => prepare_factor(&kind.field(field), &self.power(field, value, leap)),
            });
        }
        bytes.resize(bytes.len().max(8 * number_count(body) + field.width()).next_multiple_of(16), 0);
        bytes
    }

    /// Quick enough to do before a launch, which big integers are not.
    fn power(&self, field: &FieldSpec, value: &Scalar, exponent: usize) -> Scalar {
        let slices = self.slices.as_ref().expect("only powers leap");
        field.decode(&slices.power(&field.encode(value), &[exponent as u64]))
    }
}

impl Lowered for Straight {
    unsafe fn launch(&self, stream: &Stream, run: &Run<'_>) -> Result<()> {
        let size = self.kernel.group_size();
        let mut groups = run.length.div_ceil(self.items * size);
        if self.slices.is_some() {
            groups = groups.min(GROUPS_WITH_POWERS * stream.device().capabilities().compute_units.max(1));
        }
        let (constants, length) = (self.pack(run, groups * size), run.length as u64);
        let upload = || stream.upload(&Format::<u8>::pod(ElementType::new(constants.len(), ""))?, &constants);
        let stored = self.in_memory.then(upload).transpose()?;
        let mut args = vec![Arg::value(&length), stored.as_ref().map_or(Arg::bytes(&constants), Arg::read)];
        args.extend((0..run.matrices.len()).map(|matrix| run.arg(matrix)));
        // SAFETY: the caller's promise. A thread reads a column that is also the output only at the row that it writes.
        unsafe { stream.launch(&self.kernel, groups as u64, &args) }
    }
}

/// Two strides for each matrix, the rotations, and the shifts. An even number leaves no padding after them.
fn number_count(body: &Body) -> usize {
    (2 * body.matrices.len() + body.rotations.len() + shift_count(body)).next_multiple_of(2)
}

/// The matrices that may repeat.
fn shift_count(body: &Body) -> usize {
    if body.is_bit_reversed { body.input_count } else { 0 }
}

impl Constant {
    /// Its base elements.
    fn length(self, target: &Target) -> usize {
        match (self.kind, self.role) {
            (Kind::Base, Role::Factor | Role::Leap) => target.factors.parts(),
            _ => self.kind.degree(&target.field),
        }
    }
}

struct Hooks<'a> {
    body: &'a Body,
    printer: &'a Printer<'a>,
    constants: Vec<Constant>,
    starts: Vec<String>,
    /// The kind and the place of the last output.
    last: Option<(Kind, String)>,
    loads: usize,
    stores: usize,
}

impl Hooks<'_> {
    /// The expressions for a constant's base elements.
    fn given(&mut self, constant: Constant) -> Vec<String> {
        if !self.constants.contains(&constant) {
            self.constants.push(constant);
        }
        let length = |constant: &Constant| constant.length(self.printer.target);
        let start: usize = self.constants.iter().take_while(|known| **known != constant).map(length).sum();
        (start..start + length(&constant)).map(|index| format!("GIVEN k[{index}]")).collect()
    }

    fn given_values(&mut self, step: u32, kind: Kind, role: Role) -> Vec<Bounded> {
        self.given(Constant { step, kind, role })
            .iter()
            .flat_map(|text| self.printer.reduced(text, Kind::Base))
            .collect()
    }

    fn place(&self, Column { matrix, index, rotation }: Column) -> String {
        let number = |at: usize| format!("GIVEN numbers[{at}]");
        let rotations = 2 * self.body.matrices.len();
        let mut row = match rotation {
            Some(slot) => format!("rotated(row, {}, length)", number(rotations + slot as usize)),
            None => "row".to_owned(),
        };
        if (matrix as usize) < shift_count(self.body) {
            row = format!("({row} >> {})", number(rotations + self.body.rotations.len() + matrix as usize));
        }
        let [step, column_step] = [0, 1].map(|at| number(2 * matrix as usize + at));
        format!("matrix{matrix} + ({row} * {step} + {index} * {column_step})")
    }
}

impl Ends for Hooks<'_> {
    fn load(&mut self, column: Column, kind: Kind) -> Vec<Bounded> {
        self.loads += 1;
        if self.loads.is_multiple_of(LOADS_IN_A_RUN) && self.printer.target.syntax == Syntax::Ptx {
            self.printer.statement("asm volatile(\"\");".into());
        }
        self.printer.stored(&self.printer.variable(kind, &format!("{kind}_read({})", self.place(column))), kind)
    }

    fn parameter(&mut self, step: u32, _: u32) -> Vec<Bounded> {
        self.given_values(step, self.body.kind_of(step), Role::Value)
    }

    fn times_parameter(&mut self, value: &[Bounded], step: u32) -> Option<Vec<Bounded>> {
        let kind = self.body.kind_of(step);
        Some(times_factor(self.printer, value, &self.given_values(step, kind, Role::Factor), kind))
    }

    fn powers(&mut self, [first, ratio]: [u32; 2], kind: Kind) -> Vec<Bounded> {
        let name = format!("power{}", self.starts.len());
        let [first_text, ratio_text] = [first, ratio].map(|step| {
            let list = self.given(Constant { step, kind, role: Role::Value }).join(", ");
            if kind == Kind::Base { list } else { format!("{{{{{list}}}}}") }
        });
        self.starts.push(format!(
            "{kind} {name} = {first_text}, {name}_ratio = {ratio_text}; {name} = {kind}_times_power({name}, {name}_ratio, row);"
        ));
        let value = self.printer.reduced(&self.printer.variable(kind, &name), kind);
        let next = times_factor(self.printer, &value, &self.given_values(ratio, kind, Role::Leap), kind);
        self.printer.statement(format!("{name} = {};", self.printer.result(&next, kind)));
        value
    }

    fn store(&mut self, column: Column, kind: Kind, value: String) {
        self.stores += 1;
        if matches!(self.body.steps.last(), Some((Step::Store(last, _), _)) if *last == column) {
            self.last = Some((kind, self.place(column)));
            self.printer.statement(format!("result = {value};"));
        } else {
            self.printer.statement(format!("{kind}_store({}, {value});", self.place(column)));
        }
    }
}
