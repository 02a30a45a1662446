//! Writes the kernels of ec-gpu-gen and gatenative into a folder, for the harnesses of peers/gpu.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use ec_gpu::{GpuField, GpuName};
use ec_gpu_gen::SourceBuilder;

/// BN254's scalar field.
struct Fr;

impl GpuName for Fr {
    fn name() -> String {
        "Fr".into()
    }
}

impl GpuField for Fr {
    fn one() -> Vec<u32> {
        limbs([0xac96341c4ffffffb, 0x36fc76959f60cd29, 0x666ea36f7879462e, 0x0e0a77c19a07df2f])
    }

    fn r2() -> Vec<u32> {
        limbs([0x1bb8e645ae216da7, 0x53fe3ab1e35c59e3, 0x8c49833d53bb8085, 0x0216d0b17f4e44a5])
    }

    fn modulus() -> Vec<u32> {
        limbs([0x43e1f593f0000001, 0x2833e84879b97091, 0xb85045b68181585d, 0x30644e72e131a029])
    }
}

fn limbs(wide: [u64; 4]) -> Vec<u32> {
    wide.into_iter().flat_map(|limb| [limb as u32, (limb >> 32) as u32]).collect()
}

/// The text of each raw string in a Rust file.
fn raw_strings(rust: &str) -> String {
    rust.split("r##\"").skip(1).filter_map(|rest| rest.split("\"##").next()).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [gatenative, folder] = arguments.as_slice() else {
        return Err("expected the folder of gatenative's source, and the folder to write to".into());
    };
    let builder = SourceBuilder::new().add_fft::<Fr>().append_source(include_str!("ec_gpu_tables.h").into());
    fs::write(folder.join("ec-gpu-gen-32.cl"), builder.build_32_bit_limbs())?;
    fs::write(folder.join("ec-gpu-gen-64.cl"), builder.build_64_bit_limbs())?;
    let transformers = fs::read_to_string(gatenative.join("src/opencl_data_transform.rs"))?;
    Ok(fs::write(folder.join("gatenative.cl"), raw_strings(&transformers))?)
}
