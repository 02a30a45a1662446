//! Runs Papilio and other GPU libraries on the same data in one process, checks that their outputs
//! agree, and reports their times. `cargo xtask peers` builds it, with the harnesses that it loads.

mod arena;
mod case;
mod cuda_peer;
mod opencl_peers;
mod ours;
mod plot;
mod race;
mod report;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{env, fs, thread};

use arena::Arena;
use case::Case;
use cuda_peer::CudaPeer;
use opencl_peers::{EcGpuGen, Gatenative};
use race::Peer;
use report::Report;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USAGE: &str = "\
Usage: compare [--out FOLDER] [CASE...]
       compare [--out FOLDER] --from peers.tsv

Prints the tables, and writes peers.md, peers.svg and peers.tsv to FOLDER [default: .].
--from does so for the results of an earlier run. A CASE is the start of standard ones, such as
ntt/bn254, or with K from 8 to 28 one of:
";

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result {
    let (mut folder, mut saved, mut wanted) = (PathBuf::from("."), None, Vec::new());
    let mut words = env::args().skip(1);
    while let Some(word) = words.next() {
        match word.as_str() {
            "--help" | "-h" => {
                println!("{USAGE}\n{}", case::GRAMMAR);
                return Ok(());
            }
            "--out" => folder = words.next().ok_or("--out needs a folder")?.into(),
            "--from" => saved = Some(words.next().ok_or("--from needs a file")?),
            _ => wanted.push(word),
        }
    }
    let cases = choose_cases(&wanted)?;
    fs::create_dir_all(&folder).map_err(|error| format!("cannot make {}: {error}", folder.display()))?;

    let mut problems = Vec::new();
    let report = match saved {
        Some(_) if !wanted.is_empty() => return Err("--from takes no cases".into()),
        Some(path) => Report::from_tsv(&fs::read_to_string(&path).map_err(|e| format!("cannot read {path}: {e}"))?)?,
        None => measure(&cases, &folder, &mut problems)?,
    };
    if !report.timings.is_empty() {
        let tables = report.to_markdown()?;
        print!("{tables}");
        fs::write(folder.join("peers.md"), tables)?;
        fs::write(folder.join("peers.tsv"), report.to_tsv())?;
        if let Some(svg) = plot::svg(&report)? {
            fs::write(folder.join("peers.svg"), svg)?;
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\nerror: ").into()) }
}

fn choose_cases(wanted: &[String]) -> Result<Vec<Case>> {
    let mut names = case::standard_names();
    names.retain(|name| wanted.is_empty() || wanted.iter().any(|start| name.starts_with(start)));
    for name in wanted {
        if !names.iter().any(|chosen| chosen.starts_with(name)) {
            names.push(name.clone());
        }
    }
    names.iter().map(|name| Case::parse(name)).collect()
}

/// A backend or a case that fails is left out of the report, and added to `problems`.
fn measure(cases: &[Case], folder: &Path, problems: &mut Vec<String>) -> Result<Report> {
    let libraries = env::current_exe()?.with_file_name("lib");
    // Some installations have NVIDIA's OpenCL and no file that tells the loader of it.
    let is_unlisted = Path::new("/dev/nvidiactl").exists() && !Path::new("/etc/OpenCL/vendors/nvidia.icd").exists();
    if is_unlisted && env::var_os("OCL_ICD_FILENAMES").is_none() {
        // SAFETY: no other thread has started.
        unsafe { env::set_var("OCL_ICD_FILENAMES", "libnvidia-opencl.so.1") };
    }

    let (started, mut report) = (Instant::now(), Report { device: String::new(), timings: Vec::new() });
    for backend in ["cuda", "opencl"] {
        let cases: Vec<&Case> = cases.iter().filter(|case| case.on_opencl == (backend == "opencl")).collect();
        let mut run_all = || -> Result {
            let device = papilio::devices::open(backend)?;
            eprintln!(
                "[{:4.1} s] compiling {} cases for {}",
                started.elapsed().as_secs_f64(),
                cases.len(),
                device.name()
            );
            report.device += &format!("{}{}", if report.device.is_empty() { "" } else { ", " }, device.name());
            let arena = Arena::new(&device, &cases)?;
            // Compiling takes longer than measuring, so all of it happens first, on every core. A
            // first run compiles what a plan has left for later.
            let warm = |case| ours::entry(case, &arena).and_then(|entry| entry().map(|()| entry));
            let (entries, peers) = thread::scope(|scope| {
                let entries = scope.spawn(|| on_all_cores(&cases, |case| warm(case)));
                let peers = open_peers(backend, &libraries, &arena);
                (entries.join().expect("a panic has been reported"), peers)
            });
            let peers = peers?;
            eprintln!("[{:4.1} s] measuring", started.elapsed().as_secs_f64());
            for (case, entry) in cases.iter().zip(entries) {
                match entry.and_then(|entry| race::race(case, &arena, &entry, &peers, problems)) {
                    Ok(found) => report.timings.extend(found),
                    Err(error) => problems.push(format!("{}: {error}", case.name)),
                }
                // If a peer ends the process, `--from` can still report the cases so far.
                fs::write(folder.join("peers.tsv"), report.to_tsv())?;
            }
            Ok(())
        };
        if !cases.is_empty()
            && let Err(error) = run_all()
        {
            problems.push(format!("{backend}: {error}"));
        }
    }
    eprintln!("[{:4.1} s] done", started.elapsed().as_secs_f64());
    Ok(report)
}

fn open_peers(backend: &str, folder: &Path, arena: &Arena) -> Result<Vec<Box<dyn Peer>>> {
    let stream = &arena.stream;
    if backend == "opencl" {
        return Ok(vec![Box::new(EcGpuGen::open(folder, stream)?), Box::new(Gatenative::open(folder, stream)?)]);
    }
    let open = |(name, field)| Ok(Box::new(CudaPeer::open(folder, name, field, stream.device())?) as _);
    cuda_peer::HARNESSES.into_iter().map(open).collect()
}

/// Maps the items on threads of their own, which may block while another compiles their kernel.
fn on_all_cores<'a, T: Sync, R: Send>(items: &'a [T], work: impl Fn(&'a T) -> R + Sync) -> Vec<R> {
    let (next, done) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    let result = work(item);
                    done.lock().expect("nothing panics under the lock").insert(index, result);
                }
            });
        }
    });
    done.into_inner().expect("nothing panics under the lock").into_values().collect()
}
