//! The task `bindings`: builds target/dist for C and Java, and tests programs against it.

use std::env::consts::{ARCH, DLL_EXTENSION, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{command, create, files_under, output, root, run, target};
use crate::tools::{POCL, SystemTool, Tools};
use crate::{Result, check_options};

const SPARK_PACKAGE: &str = "pyspark==4.3.0";

const JDK: SystemTool = SystemTool {
    name: "a JDK",
    debian_packages: "default-jdk-headless",
    is_present: || output("javac --release 8 -version").is_some(),
};

const C_TOOLS: SystemTool = SystemTool {
    name: "a C++ compiler and pkg-config",
    debian_packages: "g++ pkg-config",
    is_present: || output("c++ --version").and(output("pkg-config --version")).is_some(),
};

const VALGRIND: SystemTool =
    SystemTool { name: "Valgrind", debian_packages: "valgrind", is_present: || output("valgrind --version").is_some() };

const PKG_CONFIG: &str = concat!(
    "prefix=${pcfiledir}/../..
libdir=${prefix}/lib

Name: papilio
Description: Finite-field kernels on CUDA, OpenCL and the CPU
Cflags: -I${prefix}/include
Libs: -L${libdir} -lpapilio
Libs.private: -lpthread -ldl -lm
Version: ",
    env!("CARGO_PKG_VERSION"),
    "\n"
);

pub fn bindings(options: &[&str]) -> Result {
    check_options(options, &["--dev", "--spark", "--time", "--update", "--require"])?;
    let mut tools = Tools::default();
    let mut task = Bindings::new(&mut tools, "--package papilio-ffi");
    task.is_release = !options.contains(&"--dev");
    task.updates = options.contains(&"--update");
    if options.contains(&"--time") {
        task.skipped.retain(|&tests| tests != "overhead");
    }
    if options.contains(&"--spark") {
        task.spark_home = tools.add_python_package("Spark", SPARK_PACKAGE, "pyspark", "jars");
        tools.report(task.spark_home.is_none() || !task.has_java)?;
    }
    if options.contains(&"--require") {
        tools.report(true)?;
    }
    task.run(&tools).and(tools.report(false))
}

pub struct Bindings {
    /// Cargo's choice of packages, which decides the features and so what has to be compiled again.
    packages: &'static str,
    is_release: bool,
    updates: bool,
    has_java: bool,
    spark_home: Option<PathBuf>,
    /// Parts of the names of the tests to leave out.
    skipped: Vec<&'static str>,
}

impl Bindings {
    /// The dev profile, without Spark.
    pub fn new(tools: &mut Tools, packages: &'static str) -> Self {
        let needs = [(&JDK, "java::"), (&C_TOOLS, "native::"), (&VALGRIND, "valgrind"), (&POCL, "opencl")];
        let mut skipped = vec!["overhead"];
        skipped.extend(needs.iter().filter(|(tool, _)| !tools.add(tool)).map(|&(_, tests)| tests));
        let has_java = !skipped.contains(&"java::");
        Self { packages, is_release: false, updates: false, has_java, spark_home: None, skipped }
    }

    pub fn run(&self, tools: &Tools) -> Result {
        let dist = target().join("dist");
        // With the tests in one build, so that their dependencies' features cause no second one.
        run(&mut self.cargo("build", "--lib --tests"))?;
        run(&mut self.cargo("test", "--test bindings -- snapshots::header"))?;
        let _absent_at_first = fs::remove_dir_all(&dist);
        self.copy_libraries(&dist)?;
        if self.has_java {
            let library = format!("libpapilio.{DLL_EXTENSION}");
            let classes = compile_java("java", &[])?;
            copy(&dist.join("lib").join(&library), &classes.join(format!("papilio/native/{OS}-{ARCH}/{library}")))?;
            create(&classes.join("papilio/version.txt"), |path| fs::write(path, env!("CARGO_PKG_VERSION")))?;
            pack_jar(&classes, &dist.join("papilio.jar"))?;
        }
        let mut test = self.cargo("test", "--test bindings -- --ignored --nocapture");
        if let Some(home) = &self.spark_home {
            let classes = compile_java("spark", &[dist.join("papilio.jar"), home.join("jars/*")])?;
            pack_jar(&classes, &dist.join("papilio-spark.jar"))?;
            test.env("SPARK_HOME", home);
        }
        for tests in self.skipped.iter().chain(self.spark_home.is_none().then_some(&"spark")) {
            test.args(["--skip", tests]);
        }
        if !self.skipped.contains(&"overhead") {
            test.arg("--test-threads=1");
        }
        run(tools.lend_for_running(test.env("PAPILIO_DIST", &dist)))?;
        eprintln!("the bindings are in {}", dist.display());
        Ok(())
    }

    fn cargo(&self, verb: &str, arguments: &str) -> Command {
        let profile = if self.is_release { " --release" } else { "" };
        let mut cargo = command(&format!("cargo {verb} {}{profile} {arguments}", self.packages));
        cargo.envs(self.updates.then_some(("PAPILIO_UPDATE_SNAPSHOTS", "1")));
        cargo
    }

    fn copy_libraries(&self, dist: &Path) -> Result {
        let (built, lib) = (target().join(if self.is_release { "release" } else { "debug" }), dist.join("lib"));
        for extension in [DLL_EXTENSION, "a"] {
            copy(&built.join(format!("libpapilio_ffi.{extension}")), &lib.join(format!("libpapilio.{extension}")))?;
        }
        // The name by which DIZK loads its transform.
        let names = ["libpapilio", "libAlgebraFFTAuxiliary"].map(|name| format!("{name}.{DLL_EXTENSION}"));
        run(command("ln -s").args(names).current_dir(&lib))?;
        copy(&root().join("crates/ffi/include/papilio.h"), &dist.join("include/papilio.h"))?;
        create(&lib.join("pkgconfig/papilio.pc"), |path| fs::write(path, PKG_CONFIG))
    }
}

/// Compiles crates/ffi/`module`/main to Java 8 bytecode, and returns the folder of the classes.
fn compile_java(module: &str, class_path: &[PathBuf]) -> Result<PathBuf> {
    let classes = target().join("classes").join(module);
    let _absent_at_first = fs::remove_dir_all(&classes);
    let mut javac = command("javac --release 8 -proc:none -Xlint:-options -d");
    javac.arg(&classes).args(files_under(&root().join("crates/ffi").join(module).join("main")));
    // An empty class path would be the current folder.
    let class_path = std::env::join_paths(class_path.iter().chain([&classes])).map_err(|error| error.to_string())?;
    run(javac.arg("-cp").arg(class_path)).map(|()| classes)
}

fn pack_jar(classes: &Path, jar: &Path) -> Result {
    run(command("jar cf").arg(jar).arg("-C").arg(classes).arg("."))
}

fn copy(from: &Path, to: &Path) -> Result {
    create(to, |to| fs::copy(from, to).map(drop)).map_err(|error| format!("{error} (from {})", from.display()))
}
