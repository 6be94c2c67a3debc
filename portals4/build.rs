//! Names the library as programs will ask for it.

fn main() {
    // The exit handler and the service thread run this library's code, so it must never be unloaded.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libportals.so.4,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
