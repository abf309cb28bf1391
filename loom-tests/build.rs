fn main() {
    println!("cargo::rustc-cfg=loom");
    println!(
        r#"cargo::rustc-check-cfg=cfg(feature, values("cli", "cluster", "inspector", "nats", "serde", "tracing"))"#
    );
    println!("cargo::rerun-if-changed=build.rs");
}
