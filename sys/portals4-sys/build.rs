//! Generates the bindings from `portals4.h`.

use std::{env, path::PathBuf};

use bindgen::callbacks::{IntKind, ParseCallbacks};

/// Gives each constant the type of the field, argument or result that takes it.
#[derive(Debug)]
struct TypedConstants;

impl ParseCallbacks for TypedConstants {
    fn int_macro(&self, name: &str, _: i64) -> Option<IntKind> {
        const RESULTS: &str = "OK FAIL ARG_INVALID NO_INIT NO_SPACE IN_USE IGNORED INTERRUPTED ABORTED PID_IN_USE \
            PT_FULL PT_IN_USE PT_EQ_NEEDED LIST_TOO_LONG EQ_EMPTY EQ_DROPPED CT_NONE_REACHED";
        Some(match name.strip_prefix("PTL_")? {
            "SIZE_MAX" | "INVALID_HANDLE" | "EQ_NONE" | "CT_NONE" => IntKind::U64,
            "TIME_FOREVER" => IntKind::I64,
            name if RESULTS.split(' ').any(|result| result == name) => IntKind::Int,
            _ => IntKind::U32,
        })
    }
}

fn main() {
    let bindings = bindgen::builder()
        .header("portals4.h")
        .allowlist_item("(ptl_|PTL_|Ptl).*")
        .prepend_enum_name(false)
        .derive_default(true)
        .wrap_unsafe_ops(true)
        .parse_callbacks(Box::new(TypedConstants))
        .generate()
        .expect("libclang (Debian: libclang-dev) reads portals4.h");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    bindings.write_to_file(folder.join("portals4.rs")).expect("OUT_DIR is writable");
    println!("cargo::rerun-if-changed=portals4.h");
}
