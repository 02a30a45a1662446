//! A hash's kernels, as source and as native bodies, and queueing them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use papilio_codegen::{arithmetic, matrix_macros};
use papilio_field::Form;
use papilio_hal::{Arg, Format, Kernel, KernelSource, NativeGroup, RawBatch, RawView, Result, Stream};

use crate::function::Algorithm;
use crate::hasher::MAX_MATRICES;
use crate::host::{Ends, Part, Rows};
use crate::{HashFunction, Hasher, grind, tree};

const GROUP_SIZE: usize = 128;
/// The rows or nodes of a native group.
const NATIVE_GROUP_SIZE: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum KernelKey {
    /// `injects` is the arity of the tree whose nodes the rows join.
    Rows {
        is_single: bool,
        injects: Option<usize>,
    },
    Nodes {
        arity: usize,
    },
    Permute,
    Grind,
    Gather,
}

/// Where some rows' hashing starts and ends.
pub(crate) struct RowsEnd<'a> {
    pub rows: usize,
    /// The units that `states` have taken.
    pub begin: usize,
    pub states: Option<RawView<'a>>,
    /// With none, the rows go on and leave their states.
    pub digests: Option<RawView<'a>>,
    pub injects: Option<usize>,
}

/// `RowsJob` in `kernels/rows.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RowsJob {
    rows: u64,
    begin: u32,
    end: u32,
    finishes: u32,
    unused: u32,
}

/// `NodesJob` in `kernels/nodes.h`. The first two are places in the tree, counted in digests.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NodesJob {
    pub children: u64,
    pub nodes: u64,
    pub count: u64,
    pub step: u32,
    pub levels: u32,
}

impl Hasher {
    pub(crate) fn kernel(&self, key: KernelKey) -> Result<Kernel> {
        self.kernels.get_or_build(key, || {
            let (capabilities, function) = (self.device.capabilities(), self.function.clone());
            let (name, arity, file) = match key {
                KernelKey::Rows { injects, .. } => {
                    ("hash_rows", injects.unwrap_or(2), include_str!("../kernels/rows.h"))
                }
                KernelKey::Nodes { arity } => ("hash_nodes", arity, include_str!("../kernels/nodes.h")),
                KernelKey::Permute => ("hash_permute", 2, include_str!("../kernels/permute.h")),
                KernelKey::Grind => ("hash_grind", 2, include_str!("../kernels/grind.h")),
                KernelKey::Gather => ("gather_rows", 2, include_str!("../kernels/gather.h")),
            };
            if capabilities.native {
                // SAFETY: each kernel is launched by one function of this crate, with the arguments that its body reads.
                let body = move |group: &NativeGroup<'_>| unsafe { run_native(&function, key, group) };
                return self.device.compile(&KernelSource::native_only(name, body).group_size(NATIVE_GROUP_SIZE));
            }
            let head = match key {
                KernelKey::Gather => String::new(),
                KernelKey::Rows { is_single, injects } => {
                    self.hash_source(arity)? + &rows_macros(is_single, injects.is_some())
                }
                _ => self.hash_source(arity)?,
            };
            // The levels of a tree halve a group.
            let threads = 1 << GROUP_SIZE.min(capabilities.max_group_size).ilog2();
            // Left to choose its registers, NVIDIA's assembler spills a few of this kernel's.
            let min_groups = matches!(key, KernelKey::Rows { is_single: false, .. }).into();
            self.device.compile_fitted(&KernelSource::new(name, head + file).group_size(threads).min_groups(min_groups))
        })
    }

    fn hash_source(&self, arity: usize) -> Result<String> {
        let (field, capabilities) = (self.function.field(), self.device.capabilities());
        let (form, source) = match self.function.algorithm() {
            Algorithm::Poseidon2(hash) => (hash.form(capabilities), hash.source(capabilities)?),
            Algorithm::Bytes(hash, form) => (*form, hash.source()),
        };
        let [inward, outward] = match (field.form(), form) {
            (Form::Plain, Form::Montgomery) => ["base_to_mont", "base_from_mont"],
            (Form::Montgomery, Form::Plain) => ["base_from_mont", "base_to_mont"],
            _ => ["base_canonical", ""],
        };
        let arithmetic = arithmetic(&field.with_form(form), capabilities);
        Ok(format!(
            "{arithmetic}#define TO_HASH {inward}\n#define FROM_HASH {outward}\n#define ARITY {arity}\n{source}"
        ))
    }

    /// Queues the hashing of matrices that have been checked.
    pub(crate) fn launch_rows(&self, stream: &Stream, matrices: &[RawBatch<'_>], end: RowsEnd<'_>) -> Result<()> {
        let RowsEnd { rows, begin, states, digests, injects } = end;
        let Some(nothing) = states.or(digests).filter(|_| rows > 0).map(|view| view.slice(..0)).transpose()? else {
            return Ok(());
        };
        let parts = matrices.iter().map(|matrix| self.part_of(matrix)).collect::<Result<Vec<_>>>()?;
        let units: usize = parts.iter().map(|part| part.units as usize * self.function.units_per_element()).sum();
        let job = RowsJob {
            rows: rows as u64,
            begin: begin as u32,
            end: (begin + units) as u32,
            finishes: digests.is_some().into(),
            unused: 0,
        };
        let is_single = parts.len() <= 1;
        let kernel = self.kernel(KernelKey::Rows { is_single, injects })?;
        let (parts, is_native) =
            (if parts.is_empty() { vec![Part::dense(0)] } else { parts }, self.device.capabilities().native);
        let parts: &[u8] = bytemuck::cast_slice(&parts);
        let table = (!is_single && !is_native).then(|| stream.upload(&Format::<u8>::plain(), parts)).transpose()?;

        let mut args =
            vec![Arg::write(digests.unwrap_or(nothing)), Arg::write(states.unwrap_or(nothing)), Arg::value(&job)];
        args.push(table.as_ref().map_or(Arg::bytes(parts), Arg::read));
        let views = matrices.iter().map(RawBatch::view).chain(std::iter::repeat(nothing));
        args.extend(views.take(if is_single { 1 } else { MAX_MATRICES }).map(Arg::read));
        // SAFETY: each part lies in its matrix, and a thread has its own row of the digests and of the states.
        unsafe { stream.launch(&kernel, rows.div_ceil(kernel.group_size()) as u64, &args) }
    }

    fn part_of(&self, matrix: &RawBatch<'_>) -> Result<Part> {
        let (degree, (row_step, column_step)) = (self.degree_of(matrix)?, matrix.steps());
        let is_adjacent = column_step == 1 || matrix.count() <= 1;
        let (column_step, run) = if is_adjacent { (1, 1) } else { (column_step * degree, degree) };
        Ok(Part {
            row_step: (row_step * degree) as u64,
            column_step: column_step as u64,
            units: (matrix.count() * degree) as u32,
            run: run as u32,
        })
    }

    /// # Safety
    /// The job's layers lie in `tree`, and its children have been written.
    pub(crate) unsafe fn launch_nodes(
        &self,
        stream: &Stream,
        kernel: &Kernel,
        tree: RawView<'_>,
        job: NodesJob,
    ) -> Result<()> {
        // SAFETY: the caller's promise. A node is one thread's, and further levels read only their own group's.
        unsafe {
            stream.launch(kernel, job.count.div_ceil(kernel.group_size() as u64), &[Arg::write(tree), Arg::value(&job)])
        }
    }

    pub(crate) fn launch_permute(&self, stream: &Stream, states: RawBatch<'_>) -> Result<()> {
        let kernel = self.kernel(KernelKey::Permute)?;
        let numbers = [states.length(), states.steps().0, states.steps().1].map(|number| number as u64);
        let args: Vec<_> = [Arg::write(states.view())].into_iter().chain(numbers.iter().map(Arg::value)).collect();
        // SAFETY: the batch has the cells of a state in each row, and each row is one thread's.
        unsafe { stream.launch(&kernel, numbers[0].div_ceil(kernel.group_size() as u64), &args) }
    }
}

fn rows_macros(is_single: bool, injects: bool) -> String {
    let count = if is_single { 1 } else { MAX_MATRICES };
    format!("#define INJECTS {}\n{}", u8::from(injects), matrix_macros((0..count).map(|_| "const base".to_owned())))
}

/// The items of a native group, of `count` in all.
pub(crate) fn share_of(group: &NativeGroup<'_>, count: u64) -> Range<usize> {
    let first = group.index() as usize * NATIVE_GROUP_SIZE;
    first..(first + NATIVE_GROUP_SIZE).min(count as usize)
}

/// # Safety
/// The arguments are those of the kernel of `key`.
unsafe fn run_native(function: &HashFunction, key: KernelKey, group: &NativeGroup<'_>) {
    let (host, size) = (function.host(), function.digest_bytes());
    let (cells, cell_bytes) = function.cells().unwrap_or((0, 0));
    let states = |view: usize, row_step, column_step| {
        [(group.view(view).0, Part { row_step, column_step, units: cells as u32, run: 1 })]
    };
    // SAFETY: the caller's promise, and a group has its own rows or nodes.
    unsafe {
        match key {
            KernelKey::Rows { injects, .. } => {
                let job: RowsJob = group.value(2);
                let parts = group.bytes(3).chunks(size_of::<Part>()).map(bytemuck::pod_read_unaligned);
                let parts: Vec<_> = parts.zip(4..).map(|(part, view)| (group.view(view).0, part)).collect();
                let rows = Rows { parts: &parts, width: function.field().width(), range: share_of(group, job.rows) };
                let states = Rows { parts: &states(1, 1, job.rows), width: cell_bytes, range: rows.range.clone() };
                let mut digests =
                    (job.finishes != 0).then(|| group.slice_mut(0, size * rows.range.start..size * rows.range.end));
                let nodes = injects.and(digests.as_deref()).map(<[u8]>::to_vec);
                host.hash_rows(&rows, Ends { begin: job.begin as usize, states, digests: digests.as_deref_mut() });
                if let (Some(arity), Some(nodes), Some(digests)) = (injects, nodes, digests) {
                    let pairs: Vec<u8> = nodes
                        .chunks(size)
                        .zip(digests.chunks(size))
                        .flat_map(|pair| [pair.0, pair.1].concat())
                        .collect();
                    function.compress(&pairs, 2, arity, digests);
                }
            }
            KernelKey::Nodes { arity } => {
                let job: NodesJob = group.value(1);
                let (nodes, step) = (share_of(group, job.count), job.step as usize);
                let bytes = |first: u64, each: usize| {
                    size * (first as usize + each * nodes.start)..size * (first as usize + each * nodes.end)
                };
                function.compress(
                    group.slice_mut(0, bytes(job.children, step)),
                    step,
                    arity,
                    group.slice_mut(0, bytes(job.nodes, 1)),
                );
            }
            KernelKey::Permute => {
                let parts = states(0, group.value(2), group.value(3));
                host.permute(&Rows { parts: &parts, width: cell_bytes, range: share_of(group, group.value(1)) });
            }
            KernelKey::Grind => grind::run_native(function, group),
            KernelKey::Gather => tree::gather_native(group),
        }
    }
}

impl HashFunction {
    /// The parent of each `step` digests, which zeros fill up to `arity`.
    pub(crate) fn compress(&self, children: &[u8], step: usize, arity: usize, digests: &mut [u8]) {
        if step == arity {
            return self.host().compress(children, digests);
        }
        let zeros = vec![0; (arity - step) * self.digest_bytes()];
        let filled: Vec<u8> =
            children.chunks(step * self.digest_bytes()).flat_map(|given| [given, &zeros].concat()).collect();
        self.host().compress(&filled, digests);
    }
}
