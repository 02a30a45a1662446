//! Choosing a device, also where a driver is missing or broken.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

use papilio::{ErrorKind, Result, devices};
use papilio_conformance::hal::Affine;
use papilio_conformance::support;

use crate::environment::{first_on_library_path, in_environment, is_inside};

/// Puts files that do not load before the real libraries, if the machine has those.
fn hide(folder: &Path, libraries: &[&str]) -> Vec<(&'static str, OsString)> {
    let versions = |library: &&str| ["", ".1", ".11.2", ".12", ".13"].map(|end| format!("lib{library}.so{end}"));
    for file in libraries.iter().flat_map(versions) {
        fs::write(folder.join(file), "not a library").unwrap();
    }
    vec![first_on_library_path(folder)]
}

fn inherited_platform() -> impl Iterator<Item = (&'static str, OsString)> {
    env::var_os("OCL_ICD_FILENAMES").map(|files| ("OCL_ICD_FILENAMES", files)).into_iter()
}

#[track_caller]
pub fn assert_unavailable<T: std::fmt::Debug>(result: Result<T>, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Unavailable && error.to_string().contains(cause), "{error:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_driver_at_all_the_cpu_is_chosen_and_says_why() {
    let check = || {
        // The loader's words name the file.
        assert_unavailable(devices::open("cuda"), "/libcuda.so.1: ");
        assert_unavailable(devices::open("opencl:0"), "/libOpenCL.so.1: ");
        let choice = devices::choose(None).unwrap();
        assert!(choice.device.capabilities().native);
        assert!(choice.reason.contains("libcuda") && choice.reason.contains("libOpenCL"), "{}", choice.reason);
        let pool = papilio::Pool::auto().unwrap();
        let causes: Vec<_> = pool.left_out().iter().map(ToString::to_string).collect();
        assert!(matches!(&causes[..], [a, b] if a.contains("libcuda") && b.contains("libOpenCL")), "{causes:?}");
        assert_eq!((devices::list().len(), devices::survey().len()), (1, 3));
    };
    in_environment(|folder| hide(folder, &["cuda", "nvrtc", "OpenCL"]), check);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_driver_that_lacks_a_function_is_refused() {
    let another_library_as_the_driver = |folder: &Path| {
        std::os::unix::fs::symlink(crate::environment::c_library(), folder.join("libcuda.so.1")).unwrap();
        hide(folder, &[])
    };
    in_environment(another_library_as_the_driver, || assert_unavailable(devices::open("cuda"), "too old"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_loader_with_no_platform_is_passed_over() {
    if !is_inside() && support::opencl().is_none() {
        return;
    }
    let check = || {
        assert_unavailable(devices::open("opencl"), "no platform");
        assert!(!devices::auto().unwrap().name().starts_with("opencl"));
    };
    in_environment(|folder| vec![("OCL_ICD_VENDORS", folder.into())], check);
}

/// The signals that have a handler, a bit each.
#[cfg(target_os = "linux")]
pub fn handled_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    // The signals from 32 on are the C library's own.
    u64::from_str_radix(mask.trim(), 16).unwrap() % (1 << 31)
}

#[test]
#[cfg(target_os = "linux")]
fn opencl_leaves_the_signal_handlers_alone() {
    let check = || {
        let before = handled_signals();
        let Some(device) = support::opencl() else { return };
        let stream = device.stream().unwrap();
        let buffer = stream.upload(&papilio::Format::plain(), &[1, 2]).unwrap();
        Affine::new(&device).unwrap().run(&stream, buffer.view(), buffer.view(), 3).unwrap();
        stream.synchronize().unwrap();
        assert_eq!(handled_signals(), before);
    };
    in_environment(|_| inherited_platform().collect(), check);
}

/// Some versions of PoCL abort if they are asked for the binary of a kernel that is running.
#[test]
fn a_kernel_is_compiled_again_while_it_runs() {
    const ROUNDS: u32 = 2_000_000;
    let check = || {
        let Some(device) = support::opencl() else { return };
        let (stream, affine, values) = (device.stream().unwrap(), Affine::new(&device).unwrap(), [7; 32]);
        let buffer = stream.upload(&papilio::Format::plain(), &values).unwrap();
        let run = |rounds| affine.run(&stream, buffer.view(), buffer.view(), rounds).unwrap();
        run(0);
        stream.synchronize().unwrap();
        let other = devices::open("opencl").unwrap();
        fs::remove_dir_all(env::var_os("PAPILIO_CACHE_DIR").unwrap()).unwrap();
        (0..4).for_each(|_| run(ROUNDS));
        stream.record().unwrap();
        Affine::new(&other).unwrap();
        assert_eq!(stream.download(&buffer).unwrap(), Affine::expected(&values, 4 * ROUNDS));
    };
    let variables =
        |folder: &Path| inherited_platform().chain([("PAPILIO_CACHE_DIR", folder.join("cache").into())]).collect();
    in_environment(variables, check);
}

#[test]
fn the_variable_names_the_device_and_never_falls_back() {
    let check = || {
        assert_unavailable(devices::auto(), "PAPILIO_DEVICE: opencl:99");
        assert_unavailable(devices::open("auto"), "PAPILIO_DEVICE: opencl:99");
        assert_unavailable(devices::choose(Some("auto")), "PAPILIO_DEVICE: opencl:99");
        assert!(devices::open("cpu").is_ok());
    };
    in_environment(|_| vec![("PAPILIO_DEVICE", "opencl:99".into())], check);
}

#[test]
fn unknown_names_are_refused() {
    for name in ["", "gpu", "cuda:", "cuda:-1", "opencl:one", "cpu:1", "auto:0", "cuda:99999999999999999999"] {
        assert_eq!(devices::open(name).unwrap_err().kind(), ErrorKind::InvalidArgument, "{name}");
    }
    assert_unavailable(devices::open("cuda:99"), "cuda:99");
    assert!(devices::open(" CPU ").unwrap().name().starts_with("cpu "));
}

#[test]
fn the_variables_place_the_cache_and_the_dump() {
    let check = || {
        let Some(device) = support::opencl() else { return };
        for device in [device, devices::open("opencl").unwrap()] {
            let stream = device.stream().unwrap();
            let buffer = stream.upload(&papilio::Format::plain(), &[1, 2]).unwrap();
            Affine::new(&device).unwrap().run(&stream, buffer.view(), buffer.view(), 3).unwrap();
            assert_eq!(stream.download(&buffer).unwrap(), Affine::expected(&[1, 2], 3));
        }
        let files = |variable| fs::read_dir(env::var_os(variable).unwrap()).unwrap().flatten().collect::<Vec<_>>();
        assert_eq!(files("PAPILIO_CACHE_DIR").len(), 1);
        let dumped = fs::read_to_string(files("PAPILIO_DUMP_KERNELS")[0].path()).unwrap();
        assert!(dumped.contains("#define KERNEL") && dumped.contains("KERNEL void affine"));
    };
    let folders = |folder: &Path| {
        let ours = ["PAPILIO_CACHE_DIR", "PAPILIO_DUMP_KERNELS"].map(|name| (name, folder.join(name).into()));
        inherited_platform().chain(ours).collect()
    };
    in_environment(folders, check);
}
