//! The device source of a curve's kernels.

use papilio_codegen::{Kind, Recorder, Value, arithmetic, function};
use papilio_field::{Form, Ring};
use papilio_hal::{Capabilities, KernelSource, Result};

use crate::digits::NEGATIVE;
use crate::msm::tuning;
use crate::products::{NO_PARTNER, SMALL_BITS};
use crate::quadratic::Quadratic;
use crate::{CurveSpec, formulas};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KernelName {
    Convert,
    Digits,
    Count,
    Scan,
    Scatter,
    Segments,
    Add,
    Multiply,
    Fixed,
    Spread,
}

/// A function of `formulas.rs`.
#[derive(Clone, Copy, PartialEq)]
enum Formula {
    Chord,
    SharedChord,
    Tangent,
    AlongX,
    AlongY,
    Residual,
}

impl Formula {
    /// Its name in `kernels/points.h`, and the coordinates in each of its inputs.
    fn signature(self) -> (&'static str, &'static [usize]) {
        match self {
            Self::Chord => ("point_chord", &[4, 2]),
            Self::SharedChord => ("point_shared_chord", &[4, 4]),
            Self::Tangent => ("point_tangent", &[4]),
            Self::AlongX => ("point_along_x", &[4, 2]),
            Self::AlongY => ("point_along_y", &[4, 2, 2]),
            Self::Residual => ("point_residual", &[2]),
        }
    }

    /// Its outputs, from the coordinates of all its inputs.
    fn run<R: Ring>(self, ring: &R, curve: &CurveSpec, given: &[R::Value]) -> Vec<Vec<R::Value>> {
        fn at<V: Clone, const N: usize>(values: &[V], first: usize) -> [V; N] {
            std::array::from_fn(|index| values[first + index].clone())
        }
        let (a, b) = (curve.nonzero_a().map(|a| ring.literal(a)), ring.literal(curve.coefficients()[1]));
        match self {
            Self::Chord => vec![formulas::chord(ring, &at(given, 0), &at(given, 4)).into()],
            Self::SharedChord => {
                let (shared, line) = formulas::shared_chord(ring, &at(given, 0), &at(given, 4));
                vec![shared.into(), line.into()]
            }
            Self::Tangent => vec![formulas::scaled_tangent(ring, &at(given, 0), a.as_ref()).into()],
            Self::AlongX => {
                let (sum, kept) = formulas::along_x(ring, &at(given, 0), &at(given, 4));
                vec![sum.into(), kept.into()]
            }
            Self::AlongY => vec![formulas::along_y(ring, &at(given, 0), &at(given, 4), &at(given, 6)).into()],
            // Twice, as a function would return a single value where it otherwise fills an array.
            Self::Residual => vec![vec![formulas::residual(ring, &at(given, 0), a.as_ref(), &b); 2]],
        }
    }

    /// It works on arrays of `base`, with one or two for a coordinate.
    fn source(self, curve: &CurveSpec, capabilities: &Capabilities) -> Result<String> {
        let (field, (name, inputs)) = (curve.coordinates(), self.signature());
        let (ring, mut given) = (Recorder::new(&field.base()), Vec::new());
        for columns in inputs.iter().map(|coordinates| coordinates * field.degree()) {
            let input = ring.input(Kind::Base, columns);
            given.extend((0..columns).map(|column| ring.column(input, column, 0)));
        }
        let (outputs, ring): (Vec<Vec<Value>>, _) = if field.degree() == 1 {
            (self.run(&ring, curve, &given), ring)
        } else {
            let ring = Quadratic::new(ring, field);
            (self.run(&ring, curve, given.as_chunks().0).into_iter().map(Vec::into_flattened).collect(), ring.base)
        };
        outputs.iter().for_each(|values| ring.output(Kind::Base, values));
        function(name, None, &ring.finish()?, capabilities)
    }
}

pub fn kernel(name: KernelName, curve: &CurveSpec, capabilities: &Capabilities) -> Result<KernelSource> {
    use Formula::{AlongX, AlongY, Chord, Residual, SharedChord, Tangent};
    let segments = include_str!("../kernels/segments.h");
    let (entry, formulas, files): (_, &[_], &[_]) = match name {
        KernelName::Count | KernelName::Scan | KernelName::Scatter => return Ok(sort(name, capabilities)),
        KernelName::Digits => {
            let arithmetic = arithmetic(&curve.scalars().with_form(Form::Montgomery), capabilities);
            let text = format!("{arithmetic}#define NEGATIVE {NEGATIVE:#x}u\n{}", include_str!("../kernels/digits.h"));
            return Ok(KernelSource::new("curve_digits", text).group_size(tuning::GROUP_SIZE));
        }
        KernelName::Convert => ("curve_convert", &[Residual], &[include_str!("../kernels/convert.h")]),
        KernelName::Segments => ("msm_segments", &[Tangent, AlongX, AlongY, Chord], &[segments]),
        KernelName::Add => {
            ("msm_add", &[Tangent, AlongX, AlongY, SharedChord], &[segments, include_str!("../kernels/add.h")])
        }
        KernelName::Multiply => {
            ("curve_multiply", &[Tangent, AlongX, AlongY, SharedChord], &[include_str!("../kernels/multiply.h")])
        }
        KernelName::Fixed => ("curve_fixed", &[Tangent, AlongX, AlongY, Chord], &[include_str!("../kernels/fixed.h")]),
        KernelName::Spread => ("curve_spread", &[Tangent, AlongX, AlongY], &[include_str!("../kernels/spread.h")]),
    };

    let (field, mut capabilities) = (curve.coordinates(), capabilities.clone());
    let mut text = String::new();
    let most_inlined = if name == KernelName::Add && capabilities.cheap_calls {
        tuning::MOST_INLINED_SUM_BYTES
    } else {
        tuning::MOST_INLINED_BYTES
    };
    if field.element_bytes() > most_inlined {
        text += "#undef FUNCTION\n#define FUNCTION PAPILIO_NO_INLINE\n";
    }
    capabilities.inline_ptx &= field.width() <= tuning::MOST_UNROLLED_BYTES;
    text += &arithmetic(&field.base(), &capabilities);
    for formula in formulas {
        text += &formula.source(curve, &capabilities)?;
    }
    let words: Vec<_> = field.big_modulus().iter_u32_digits().map(|word| format!("{word:#x}u")).collect();
    let flag = |is_set: bool| u32::from(is_set).to_string();
    let macros = [
        ("DEGREE", field.degree().to_string()),
        ("MODULUS_WORDS", format!("{{{}}}", words.join(", "))),
        ("NEGATIVE", format!("{NEGATIVE:#x}u")),
        ("NO_PARTNER", format!("{NO_PARTNER:#x}u")),
        ("SMALL_BITS", SMALL_BITS.to_string()),
        ("LEAST_SEGMENT", format!("{}u", tuning::LEAST_SEGMENT)),
        ("WAVE_SEGMENT", format!("{}u", tuning::wave_segment(curve))),
        ("READS_AHEAD", flag(field.bits() * field.degree() as u32 <= tuning::MOST_BITS_READ_AHEAD)),
        ("DOUBLES", flag(formulas.contains(&Tangent))),
        ("ADDS_POINTS", flag(formulas.contains(&Chord))),
        ("ADDS_SUMS", flag(formulas.contains(&SharedChord))),
    ];
    text.extend(macros.iter().map(|(name, value)| format!("#define {name} {value}\n")));
    text.extend([include_str!("../kernels/points.h")].iter().chain(files).copied());
    let min_groups = if formulas.contains(&Chord) { tuning::resident_groups(curve) } else { 0 };
    Ok(KernelSource::new(entry, text).group_size(tuning::GROUP_SIZE).min_groups(min_groups))
}

fn sort(name: KernelName, capabilities: &Capabilities) -> KernelSource {
    let (items, large) = (tuning::SORT_ITEMS, 2 * tuning::SORT_GROUP_SIZE);
    let scatter_words = |threads| 2 * (items * threads + tuning::sort_bins(threads) + threads);
    let groups = |threads| if threads == large { 2 } else { 1 };
    let fits = |&threads: &usize| {
        threads <= capabilities.max_group_size
            && 4 * scatter_words(threads) * groups(threads) <= capabilities.local_bytes
    };
    let threads = (0..=large.ilog2()).rev().map(|bits| 1 << bits).find(fits).unwrap_or(1);
    let (entry, words) = match name {
        KernelName::Count => ("sort_count", tuning::sort_bins(threads)),
        KernelName::Scan => ("sort_scan", 2 * threads),
        _ => ("sort_scatter", scatter_words(threads)),
    };
    let (kind, file) = (entry.to_uppercase(), include_str!("../kernels/sort.h"));
    // A compiler may yet ask for smaller groups.
    let bins = format!("(GROUP_SIZE < {large} ? {}u : {}u)", tuning::sort_bins(1), tuning::sort_bins(large) / large);
    let text = format!(
        "#define {kind} 1\n#define ITEMS {items}u\n#define THREAD_BINS {bins}\n#define NEGATIVE {NEGATIVE:#x}u\n{file}"
    );
    let min_groups = if threads == large { groups(threads) } else { 0 };
    KernelSource::new(entry, text).group_size(threads).local_bytes(4 * words).min_groups(min_groups)
}
