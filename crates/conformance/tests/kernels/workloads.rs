//! The calls whose kernels are compiled.

use papilio::bitslice::{BitLayout, BitSlicer};
use papilio::curve::CurveOps;
use papilio::fri::FriOps;
use papilio::hash::{HashFunction, TreeOptions};
use papilio::program::{Kind, Method};
use papilio::{Basis, Device, Field, Format, Layout, Order, PolyMul, Psi, Result, VecOps, curves, fields};
use papilio_conformance::data::Rng;
use papilio_conformance::ntt::{Case, Operation, Placement, Prepared, Shift, by_name};
use papilio_conformance::program::{Formula, Size};

pub struct Workload {
    pub name: String,
    /// The bytes of registers that one of its kernels may spill.
    pub most_spilled: usize,
    pub run: Box<dyn Fn(&Device) -> Result<()> + Sync>,
}

/// The scalar field of BW6-761, for the general kernels.
const LARGE_PRIME: &str =
    "0x1ae3a4617c510eac63b05c06ca1493b1a22d9f300f5138f1ef3622fba094800170b5d44300000008508c00000000001";

/// One field for each family of kernels, and the first so many of its shapes, must not spill at all.
const MAIN_FIELDS: [&str; 3] = ["goldilocks", "babybear", "bn254"];
const MAIN_SHAPES: usize = 2;
/// Other passes over small fields may spill a few words, which costs less than a group fewer on each unit.
const SMALL_SPILL: usize = 24;
/// The same for the further fields and shapes of `--all`.
const LARGER_SPILL: usize = 64;

const HASHES: [(&str, &str); 11] = [
    ("poseidon2-16", "koalabear"),
    ("poseidon2-16", "mersenne31"),
    ("poseidon2-24", "babybear"),
    ("poseidon2-sp1", "koalabear"),
    ("poseidon2-risc0", "babybear"),
    ("poseidon2-boojum", "goldilocks"),
    ("keccak-plonky3", "babybear"),
    ("keccak256", "goldilocks"),
    ("sha256", "babybear"),
    ("blake2s", "babybear"),
    ("blake3", "babybear"),
];

/// The main fields and shapes, or with `all` every one.
pub fn list(all: bool) -> Result<Vec<Workload>> {
    let names: Vec<&str> = match all {
        true => fields::names().chain([LARGE_PRIME]).collect(),
        false => MAIN_FIELDS.into(),
    };
    let mut workloads = Vec::new();
    for name in names {
        let (field, is_tuned) = (fields::by_name(name)?, name != LARGE_PRIME);
        let label = if is_tuned { name } else { "377-bit" };
        let most_spilled = if is_tuned { 0 } else { usize::MAX };
        let shapes = transforms(&field).into_iter().take(if all { usize::MAX } else { MAIN_SHAPES });
        for (index, (shape, case)) in shapes.enumerate() {
            let is_main = MAIN_FIELDS.contains(&name) && index < MAIN_SHAPES;
            let most_spilled = match field.width() <= 8 && !is_main {
                true if field.degree().is_power_of_two() => LARGER_SPILL,
                true => usize::MAX,
                false => most_spilled,
            };
            let run = Box::new(move |device: &Device| transform(&case, device));
            workloads.push(Workload { name: format!("ntt/{label}/{shape}"), most_spilled, run });
        }
        if all || name == "bn254" {
            let run = Box::new(move |device: &Device| vector_operations(&field, device));
            workloads.push(Workload { name: format!("vec/{label}"), most_spilled, run });
        }
    }
    for name in
        ["rns60x4", "prime60", "prime62", "prime31", "prime32", "rns30x4"].into_iter().take(if all { 6 } else { 1 })
    {
        let field = by_name(name)?;
        let longest = field.two_adicity() - u32::from(field.is_rns());
        let shapes = transforms(&field).into_iter().filter(|(_, case)| case.log_points() <= longest);
        for (index, (shape, case)) in shapes.take(if all { usize::MAX } else { 1 }).enumerate() {
            let most_spilled = if index == 0 { SMALL_SPILL } else { usize::MAX };
            let run = Box::new(move |device: &Device| transform(&case, device));
            workloads.push(Workload { name: format!("ntt/{name}/{shape}"), most_spilled, run });
        }
        let run = Box::new(move |device: &Device| PolyMul::builder(&field, 1, 1).build(device).map(drop));
        workloads.extend(all.then(|| Workload { name: format!("poly/{name}"), most_spilled: 0, run }));
    }
    if !all {
        let case = transforms(&fields::mersenne31().erased())[0].1.clone();
        let run = Box::new(move |device: &Device| transform(&case, device));
        workloads.push(Workload { name: "ntt/mersenne31/2^20/NR".into(), most_spilled: SMALL_SPILL, run });
    }
    for name in ["koalabear-quartic", "goldilocks-quadratic", "bn254"].into_iter().take(if all { 3 } else { 1 }) {
        let field = fields::by_name(name)?.montgomery();
        if all {
            let field = field.clone();
            let run = Box::new(move |device: &Device| FriOps::new(&field, device).prepare());
            workloads.push(Workload { name: format!("fri/{name}"), most_spilled: LARGER_SPILL, run });
        }
        let run = Box::new(move |device: &Device| programs(&field, device));
        workloads.push(Workload { name: format!("program/{name}"), most_spilled: 0, run });
    }
    for (name, field) in HASHES.into_iter().take(if all { HASHES.len() } else { 1 }) {
        let field = fields::by_name(field)?;
        let field = if field.is_goldilocks() { field } else { field.montgomery() };
        let function = HashFunction::by_name(name, &field)?;
        let name = format!("hash/{name}/{}", function.field().name());
        workloads.push(Workload {
            name,
            most_spilled: 0,
            run: Box::new(move |device| hashing(&function, all, device)),
        });
    }
    for name in curves::names().take(if all { usize::MAX } else { 1 }) {
        let curve = curves::by_name(name)?;
        // In the G2 of a BLS12 curve, a sum and the point that it takes do not fit the registers.
        let most_spilled = if curve.coordinates().element_bytes() <= 64 { 0 } else { usize::MAX };
        if all {
            let curve = curve.clone();
            let run = Box::new(move |device: &Device| {
                CurveOps::new(&curve, device).fixed_base(&device.stream()?, &Default::default(), 1).map(drop)
            });
            workloads.push(Workload { name: format!("fixed-base/{name}"), most_spilled: usize::MAX, run });
        }
        let run = Box::new(move |device: &Device| CurveOps::new(&curve, device).prepare());
        workloads.push(Workload { name: format!("msm/{name}"), most_spilled, run });
    }
    let keeping_order = Case { output_order: Order::Natural, ..Case::new(&fields::by_name("babybear")?, 16, 1) };
    let run = Box::new(move |device: &Device| transform(&keeping_order, device));
    workloads.push(Workload { name: "ntt/babybear/2^16x1/NN/in-place".into(), most_spilled: 0, run });
    for (element_bits, word_bits) in [(32, 32), (128, 256)] {
        let run = Box::new(move |device: &Device| bit_slicing(element_bits, word_bits, device));
        workloads.push(Workload { name: format!("bitslice/{element_bits}/word{word_bits}"), most_spilled: 0, run });
    }
    Ok(workloads)
}

fn transforms(field: &Field<u8>) -> [(&'static str, Case); 8] {
    // More than any cache holds.
    let case = Case::new(field, 20, (64 / field.element_bytes()).max(1));
    let shift = match field.is_rns() {
        true => Shift::Negacyclic(Psi::Field),
        false if field.circle().is_some() => Shift::None,
        false => Shift::By(field.generator().biguint().clone()),
    };
    let shifted = Case { shift, ..case.clone() };
    let reversed = Case { input_order: Order::BitReversed, output_order: Order::Natural, ..shifted.clone() };
    [
        ("2^20/NR", case.clone()),
        ("2^14x1/NR", Case::new(field, 14, 1)),
        ("2^12x1/NR", Case::new(field, 12, 1)),
        ("2^24x1/NR", Case::new(field, 24, 1)),
        ("2^20/NN", Case { output_order: Order::Natural, placement: Placement::Into, ..case.clone() }),
        ("2^20/NR/row-major", Case { layout: Layout::RowMajor, ..case }),
        ("2^20/RN/inverse", reversed.computing(Operation::Inverse)),
        ("2^20/blowup-8", shifted.computing(Operation::Extend(Basis::Coefficients, 3))),
    ]
}

fn transform(case: &Case, device: &Device) -> Result<()> {
    let stream = device.stream()?;
    Prepared::new(&stream, case)?.run(&stream)
}

fn vector_operations(field: &Field<u8>, device: &Device) -> Result<()> {
    let (ops, stream) = (VecOps::new(field, device), device.stream()?);
    let (input, output) = (stream.zeroed(field, 1 << 20)?, stream.zeroed(field, 1 << 20)?);
    ops.add_scaled(&stream, &input, &input, 3, &output)?;
    ops.prefix_product(&stream, &input, &output)?;
    ops.prefix_sum(&stream, input.columns(1 << 16)?, output.columns(1 << 16)?)?;
    ops.inverse(&stream, &input, &output)?;
    ops.sparse_matrix(&stream, 0, &[0], &[], &[])?;
    ops.evaluate(&stream, &input, 3).map(drop)
}

fn programs(field: &Field<u8>, device: &Device) -> Result<()> {
    let size = Size { inputs: vec![(Kind::Base, 4)], operations: 10, outputs: 1, has_powers: false };
    let program = Formula::random(field, &size, &mut Rng::new(1)).program()?;
    [Method::Straight, Method::Interpreted]
        .into_iter()
        .try_for_each(|method| program.build_as(device, method).map(drop))
}

fn hashing(function: &HashFunction, all: bool, device: &Device) -> Result<()> {
    let (hasher, stream) = (function.build(device), device.stream()?);
    let values = stream.zeroed(&Field::<u8>::new(function.field())?, 4)?;
    let matrices =
        [1, 2, 2].into_iter().take(if all { 3 } else { 1 }).map(|columns| Ok(values.columns(columns)?.raw()));
    hasher.commit(&stream, &matrices.collect::<Result<Vec<_>>>()?, TreeOptions::default()).map(drop)
}

fn bit_slicing(element_bits: usize, word_bits: usize, device: &Device) -> Result<()> {
    let (slicer, stream) = (BitSlicer::new(&BitLayout::new(element_bits, word_bits)?, device)?, device.stream()?);
    let elements = stream.zeroed(&Format::<u32>::plain(), 1 << 20)?;
    slicer.unpack_into(&stream, &slicer.pack(&stream, &elements)?, &elements)
}
