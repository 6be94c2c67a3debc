//! Generates the types and constants from the system's libfabric headers. Nothing is linked.

use std::{env, path::PathBuf};

const HEADERS: &str = "
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_eq.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
";

/// Gives each constant the type of the field or argument that takes it.
#[derive(Debug)]
struct ConstantTypes;

impl bindgen::callbacks::ParseCallbacks for ConstantTypes {
    fn int_macro(&self, name: &str, _: i64) -> Option<bindgen::callbacks::IntKind> {
        use bindgen::callbacks::IntKind;
        let is_errno = name.starts_with("FI_E") && !name.contains("EVENT");
        Some(if is_errno || name.starts_with("FI_MR_") { IntKind::I32 } else { IntKind::U64 })
    }
}

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    bindgen::builder()
        .header_contents("libfabric.h", HEADERS)
        .allowlist_type("fid?(_.*)?")
        .allowlist_var("FI_.*")
        .prepend_enum_name(false)
        .wrap_unsafe_ops(true)
        .blocklist_item("FI_SHARED_CONTEXT")
        .derive_default(true)
        .layout_tests(false)
        .generate_comments(false)
        .parse_callbacks(Box::new(ConstantTypes))
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new().rerun_on_header_files(false)))
        .generate()
        .expect("libfabric's headers (Debian: libfabric-dev), version 1.17 or later")
        .write_to_file(out.join("bindings.rs"))
        .expect("OUT_DIR is writable");
}
