//! The Spark module, on a cluster of two executors on loopback.

use std::env;
use std::path::PathBuf;

use crate::java::Programs;
use crate::sandbox::{dist, run, source};

/// What `spark-submit` would pass to the driver.
const OPENED_PACKAGES: &str = "java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util \
    java.util.concurrent java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs sun.util.calendar";

#[test]
#[ignore = "needs `cargo xtask bindings --spark`"]
fn a_cluster_equals_one_device() {
    let home = PathBuf::from(env::var_os("SPARK_HOME").unwrap());
    let jars = vec![dist("papilio.jar"), dist("papilio-spark.jar"), home.join("jars/*")];
    let programs = Programs::new(&["spark/test/checks/OnSpark.java"], jars, |sandbox| {
        sandbox.write_example("java.md", "class SparkExample", "SparkExample.java");
        sandbox.write("gpus.sh", "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"99\"]}'\n");
        run(&mut sandbox.command("chmod +x gpus.sh"));
    });
    let mut java = programs.tool("java -Xmx2g");
    java.args(OPENED_PACKAGES.split(' ').map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")));
    java.envs([
        ("SPARK_LOCAL_IP", "127.0.0.1"),
        ("SPARK_LOCAL_HOSTNAME", "localhost"),
        ("SPARK_SCALA_VERSION", "2.13"),
    ]);
    let said = run(java.arg("checks.OnSpark").arg(programs.sandbox.path().join("gpus.sh")));
    said.lines().filter(|line| line.contains("equals the result")).for_each(|line| println!("{line}"));
    assert!(said.contains("after a failure equals the result of one device"), "{said}");
}

#[test]
#[ignore = "needs `cargo xtask bindings --spark`"]
fn the_signatures_are_unchanged() {
    crate::snapshots::signatures(&dist("papilio-spark.jar"), &source("spark/signatures.txt"));
}
