//! What the linker needs when Zig builds for another system.

use std::env::var;
use std::error::Error;
use std::fs;

use heck::ToLowerCamelCase;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=apple");
    println!("cargo::rerun-if-changed=src/bridge");
    match var("TARGET")?.as_str() {
        // Apple's SDK may be used on a Mac alone. Elsewhere, stubs name the frameworks, and loading finds their symbols.
        "aarch64-apple-darwin" if !cfg!(target_os = "macos") => {
            println!("cargo::rustc-link-search=framework={}/apple", var("CARGO_MANIFEST_DIR")?);
            println!("cargo::rustc-link-arg-cdylib=-Wl,-undefined,dynamic_lookup");
            println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libsedonaj.dylib");
        }
        // cargo-zigbuild drops rustc's list, and the linker would then export more symbols than a DLL can have.
        "x86_64-pc-windows-gnullvm" => {
            let list = var("OUT_DIR")? + "/jni.def";
            fs::write(&list, jni_exports()?)?;
            println!("cargo::rustc-link-arg-cdylib={list}");
        }
        // Zig's runtime would replace the C library's `memcpy`, `memset` and maths with slower ones.
        linux if linux.contains("linux") && var("RUSTC_LINKER").is_ok_and(|linker| linker.contains("zigcc")) => {
            println!("cargo::rustc-link-arg-cdylib=-rtlib=none");
            println!("cargo::rustc-link-arg-cdylib=-Wl,-z,defs");
        }
        _ => {}
    }
    Ok(())
}

fn jni_exports() -> Result<String, Box<dyn Error>> {
    let mut exports = String::from("EXPORTS\n");
    for entry in fs::read_dir("src/bridge")? {
        let path = entry?.path();
        let source = if path.is_file() { fs::read_to_string(path)? } else { continue };
        for method in source.split("#[jni_mangle(").skip(1) {
            let (_, signature) = method.split_once("fn ").ok_or("jni_mangle needs a function")?;
            let name = signature.split(['<', '(']).next().unwrap_or_default();
            exports += &format!("Java_io_sedonaj_internal_bridge_Native_{}\n", name.to_lower_camel_case());
        }
    }
    Ok(exports)
}
