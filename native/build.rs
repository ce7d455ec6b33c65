fn main() {
    // Apple's SDK may be used on a Mac alone. Elsewhere, stubs tell the linker which library has each symbol.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "macos") && !cfg!(target_os = "macos") {
        let stubs = concat!(env!("CARGO_MANIFEST_DIR"), "/apple");
        println!("cargo::rustc-link-search=framework={stubs}");
    }
    println!("cargo::rerun-if-changed=apple");
}
