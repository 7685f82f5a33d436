//! Bundles a C library, and writes as many functions as `STEPS` says.

use std::process::Command;
use std::{env, fs};

fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let script = r#"cc -fPIC -c seven.c -o "$OUT_DIR/seven.o" && ar rc "$OUT_DIR/libseven.a" "$OUT_DIR/seven.o""#;
    assert!(Command::new("sh").args(["-c", script]).status().unwrap().success());
    println!("cargo::rustc-link-search={out}\ncargo::rustc-link-lib=static=seven");

    println!("cargo::rerun-if-env-changed=STEPS");
    let count = env::var("STEPS").map_or(2, |count| count.parse().unwrap());
    let steps: String = (0..count).map(|index| format!("step::<{index}>,")).collect();
    fs::write(out + "/steps.rs", format!("&[{steps}]")).unwrap();
}
