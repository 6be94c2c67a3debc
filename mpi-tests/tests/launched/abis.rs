//! Programs that were built for other MPIs. Those MPIs are linked to, with an RPATH, and never run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use mpi_tests::{Finished, Job, Network, prefix, repository, scratch, stdout_of};

const PEERS: [(&str, &str); 5] = [
    ("mpich4", "MPICH's ABI"),
    ("mpich5", "MPICH's ABI"),
    ("openmpi4", "Open MPI's ABI"),
    ("openmpi5", "Open MPI's ABI"),
    ("standard", "the standard ABI"),
];

pub fn ask_about(peer: &str, question: &str) -> Vec<String> {
    let mut python = Command::new("python3");
    python.args(["-Bm", "suites.peers", peer, question]).current_dir(repository().join("mpi-tests"));
    stdout_of(&mut python).lines().map(String::from).collect()
}

pub fn library_of(peer: &str) -> PathBuf {
    ask_about(peer, "library").concat().into()
}

fn source(name: &str) -> PathBuf {
    repository().join("mpi-tests/abis").join(name)
}

/// Builds `target/abis/NAME` as a peer's own wrapper would. No two tests use one name.
pub fn build(peer: &str, source: &Path, name: &str, options: &[&str]) -> PathBuf {
    let folder = repository().join("target/abis");
    fs::create_dir_all(&folder).unwrap();
    let mut compiler = Command::new(if source.extension().is_some_and(|it| it == "cpp") { "c++" } else { "cc" });
    compiler.args(ask_about(peer, "compile")).arg("-I").arg(repository().join("mpi-tests/c")).arg(source);
    let libraries = library_of(peer).parent().unwrap().display().to_string();
    compiler.args([format!("-L{libraries}"), format!("-Wl,--disable-new-dtags,-rpath,{libraries}")]).args(options);
    stdout_of(compiler.args(ask_about(peer, "link")).arg("-o").arg(folder.join(name)));
    folder.join(name)
}

/// `tour.c`, by the peer that it was built for. Its copy relocations move Open MPI's objects.
static TOURS: LazyLock<BTreeMap<&str, PathBuf>> =
    LazyLock::new(|| PEERS.map(|(peer, _)| (peer, build(peer, &source("tour.c"), peer, &[]))).into());

fn run_in_scratch(job: Job) -> Finished {
    Finished::of(job.seconds(60).command().current_dir(scratch().path()))
}

#[track_caller]
fn lines_of(job: Job) -> BTreeSet<String> {
    run_in_scratch(job).succeeded().lines().map(String::from).collect()
}

fn ranks_with(abis: &[&str]) -> BTreeSet<String> {
    abis.iter().enumerate().map(|(rank, abi)| format!("{rank} of {}, with {abi}", abis.len())).collect()
}

#[test]
fn ranks_of_every_abi_make_one_job() {
    for network in [Network::Shm, Network::OFI] {
        let first = Job::new(&TOURS[PEERS[0].0]).ranks(1).on(network);
        let job = PEERS[1..].iter().fold(first, |job, (peer, _)| job.arg(":").arg("-n").arg("1").arg(&TOURS[peer]));
        assert_eq!(lines_of(job), ranks_with(&PEERS.map(|(_, abi)| abi)));
    }
}

#[test]
fn a_program_behind_a_script_or_another_launcher_gets_its_library() {
    let job = Job::new("sh").arg("-c").arg("\"$0\"; exit").arg(&TOURS["openmpi5"]);
    for job in [job.clone(), job.under_hydra()] {
        assert_eq!(lines_of(job), ranks_with(&["Open MPI's ABI"; 2]));
    }
}

#[test]
fn a_library_that_python_opens_late_gets_its_library() {
    let module = build("openmpi4", &source("tour.c"), "late.so", &["-shared", "-fPIC"]);
    // mpi4py and others open the bare name, or a link in a prefix, to find or to promote their MPI.
    let script = "import ctypes, sys; ctypes.CDLL(sys.argv[2]).nemesia_portals_1; module = ctypes.CDLL(sys.argv[1]); \
                  ctypes.CDLL('libmpi.so').ompi_mpi_comm_world; module.tour()";
    let job =
        Job::new("python3").arg("-c").arg(script).arg(module).arg(library_of("openmpi5").with_file_name("libmpi.so"));
    assert_eq!(lines_of(job), ranks_with(&["Open MPI's ABI"; 2]));
}

#[test]
fn our_mpicc_abi_builds_a_program_that_needs_only_the_standard_library() {
    let folder = scratch();
    let mut mpicc = Command::new(prefix().join("bin/mpicc_abi"));
    mpicc.args(["-Wall", "-Werror", "-I"]).arg(repository().join("mpi-tests/c")).arg(source("tour.c"));
    stdout_of(mpicc.current_dir(&folder));
    let program = folder.path().join("a.out");
    assert_eq!(stdout_of(Command::new(&program).current_dir(&folder)), "0 of 1, with the standard ABI\n");
    assert!(stdout_of(Command::new("readelf").arg("-d").arg(&program)).contains("[libmpi_abi.so.1]"));
}

#[test]
fn a_profiler_comes_first() {
    let folder = scratch();
    let text =
        "#include <mpi.h>\n#include <stdio.h>\nint MPI_Finalize(void) { puts(\"profiled\"); return PMPI_Finalize(); }";
    fs::write(folder.path().join("profiler.c"), text).unwrap();
    for peer in ["mpich4", "openmpi4"] {
        let profiler = build(peer, &folder.path().join("profiler.c"), &format!("{peer}.so"), &["-shared", "-fPIC"]);
        let job = Job::new("env").arg(format!("LD_PRELOAD={}", profiler.display())).arg(&TOURS[peer]);
        assert!(lines_of(job).contains("profiled"));
    }
}

#[test]
fn a_process_that_asks_for_two_abis_is_told_so() {
    let open = "import ctypes; ctypes.CDLL('libmpich.so.12'); ctypes.CDLL('libmpi.so.40')";
    run_in_scratch(Job::new("python3").arg("-c").arg(open))
        .failed_with("two MPI libraries, with MPICH's ABI (libmpi.so.12) and with Open MPI's ABI (libmpi.so.40)");
    let other = library_of("standard");
    let program = build("openmpi4", &source("tour.c"), "both", &["-Wl,--no-as-needed", other.to_str().unwrap()]);
    run_in_scratch(Job::new(program)).failed_with("asks for two MPI libraries");
}

#[test]
fn a_program_for_an_abi_that_we_lack_is_refused() {
    let folder = scratch();
    let cc = |arguments: &[&str]| stdout_of(Command::new("cc").current_dir(&folder).args(arguments));
    fs::write(folder.path().join("main.c"), "int main(void) { return 0; }").unwrap();
    cc(&["-shared", "main.c", "-Wl,-soname,libmpi.so.20", "-o", "libmpi.so"]);
    cc(&["main.c", "-Wl,--no-as-needed", "libmpi.so", "-o", "app"]);
    Job::new(folder.path().join("app")).run().failed_with("needs libmpi.so.20, which this Nemesia does not have");
}

#[test]
fn a_library_with_thread_local_storage_at_a_fixed_place_still_loads() {
    let folder = scratch();
    let cc = |arguments: &[&str]| stdout_of(Command::new("cc").current_dir(&folder).args(arguments));
    fs::write(folder.path().join("cache.c"), "__thread char cache[8000]; int first(void) { return *cache; }").unwrap();
    fs::write(folder.path().join("main.c"), "int first(void); int main(void) { return first(); }").unwrap();
    cc(&["-shared", "-fPIC", "-ftls-model=initial-exec", "cache.c", "-o", "libcache.so"]);
    cc(&["main.c", "-L.", "-lcache", "-Wl,-rpath,$ORIGIN", "-o", "app"]);
    Job::new(folder.path().join("app")).succeeds();
    // Only the loading is tried: whether a sanitizer can then run depends on the kernel.
    for sanitizer in ["-fsanitize=leak", "-fsanitize=thread"] {
        cc(&[sanitizer, "main.c", "cache.c", "-o", "app"]);
        let job =
            Job::new(folder.path().join("app")).ranks(1).env("LSAN_OPTIONS", "help=1").env("TSAN_OPTIONS", "help=1");
        let finished = job.run();
        assert!(finished.stderr.contains("Sanitizer"), "{finished}");
    }
}

#[test]
fn open_mpis_launcher_is_told_to_send_our_variables_to_other_hosts() {
    let folder = scratch();
    stdout_of(Command::new("cp").arg("/bin/echo").arg(folder.path().join("orterun")));
    std::os::unix::fs::symlink("orterun", folder.path().join("mpiexec")).unwrap();
    let exports = "-x GLIBC_TUNABLES -x LD_AUDIT -x NEMESIA_SPIN";
    for named in [&[][..], &["--mpiexec", "mpiexec"]] {
        let mut run = mpi_tests::nemesia();
        run.env_clear().env("PATH", folder.path()).env("NEMESIA_SPIN", "1ms").arg("run").args(named);
        let line = stdout_of(run.args("--map-by node /bin/true : /bin/false".split(' ')));
        assert_eq!(line, format!("{exports} --map-by node /bin/true : {exports} /bin/false\n"));
    }
}

#[test]
fn the_cpp_bindings_of_old_programs_work() {
    for (peer, library) in [("mpich4", "-lmpichcxx"), ("mpich5", "-lmpicxx"), ("openmpi4", "-l:libmpi_cxx.so.40")] {
        let program = build(peer, &source("bindings.cpp"), &format!("{peer}-cpp"), &["-w", library]);
        run_in_scratch(Job::new(program)).succeeded();
    }
}

#[test]
fn sessions_partitions_buffers_and_events_work_under_the_standard_abi() {
    for (name, ranks) in [("sessions", 4), ("partitions", 2), ("buffers", 2), ("tool_events", 1)] {
        let source = repository().join(format!("mpi-tests/c/{name}.c"));
        let program = build("standard", &source, &format!("standard-{name}"), &["-w", "-pthread"]);
        Job::new(program).ranks(ranks).arg("alone").succeeds();
    }
}

/// Each symbol that a library defines: its kind, address and size.
fn symbols(library: &Path) -> BTreeMap<String, (char, u64, u64)> {
    let listing = stdout_of(Command::new("nm").args(["-DP", "--radix=d", "--defined-only"]).arg(library));
    let symbol = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        Some((words[0].into(), (words[1].chars().next()?, words.get(2)?.parse().ok()?, words.get(3)?.parse().ok()?)))
    };
    listing.lines().filter_map(symbol).collect()
}

#[test]
fn open_mpis_abi_has_large_counts_only_for_our_fortran() {
    let ours = symbols(&prefix().join("lib/libmpi.so.40"));
    assert_eq!(Vec::from_iter(ours.keys().filter(|name| name.starts_with("MPI_") && name.ends_with("_c"))), [""; 0]);
    assert!(ours.contains_key("PMPI_Send_c"));
}

#[test]
fn we_define_every_mpi_symbol_that_the_peers_libraries_export() {
    let open_mpi = [("openmpi4", "libmpi.so.40"), ("openmpi5", "libmpi.so.40")];
    for (peer, ours) in open_mpi.into_iter().chain([("standard", "libmpi_abi.so.1"), ("standard", "libmpi.so.12")]) {
        let (ours, theirs) = (symbols(&prefix().join("lib").join(ours)), symbols(&library_of(peer)));
        let is_mpi = |name: &str| {
            // The standard ABI's library is MPICH's, with extensions that the ABI lacks.
            let starts = ["MPI_", "PMPI_", "OMPI_C_", "mpi_", "MPIX_", "PMPIX_"];
            starts[..if peer == "standard" { 2 } else { starts.len() }].iter().any(|start| name.starts_with(start))
        };
        let wanted: Vec<_> = theirs.keys().filter(|name| is_mpi(name)).collect();
        let missing: Vec<_> = wanted.iter().filter(|name| !ours.contains_key(**name)).collect();
        assert!(wanted.len() > 800 && missing.is_empty(), "{peer}: {missing:?}");

        // A program that so much as names a handle does not load without its object.
        let mut preprocess = Command::new("cc");
        let header = stdout_of(
            preprocess.args(ask_about(peer, "compile")).args("-include mpi.h -E -dM -xc /dev/null".split(' ')),
        );
        let named: BTreeSet<_> = header.split(|letter: char| !letter.is_alphanumeric() && letter != '_').collect();
        let objects = theirs.keys().filter(|name| name.starts_with("ompi_") && named.contains(&name[..]));
        assert_eq!(Vec::from_iter(objects.filter(|name| !ours.contains_key(*name))), [""; 0], "{peer}");
    }
}

/// The methods in each virtual table of a library.
fn virtual_tables(library: &Path) -> BTreeMap<String, Vec<String>> {
    let listing = stdout_of(Command::new("readelf").args(["--relocs", "--wide"]).arg(library));
    let relocation = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        Some((u64::from_str_radix(words.first()?, 16).ok()?, words.get(4)?.split('@').next()?.to_owned()))
    };
    let relocations: BTreeMap<_, _> = listing.lines().filter_map(relocation).collect();
    let methods = |start, size| relocations.range(start..start + size).map(|(_, method)| method.clone()).collect();
    let tables = symbols(library).into_iter().filter(|(name, _)| name.starts_with("_ZTVN3MPI"));
    tables.map(|(name, (_, start, size))| (name, methods(start, size))).collect()
}

#[test]
fn our_cpp_library_has_open_mpis_virtual_tables_and_objects() {
    let libraries = [prefix().join("lib/libmpi_cxx.so.40"), library_of("openmpi4").with_file_name("libmpi_cxx.so.40")];
    let [ours, theirs] = libraries.each_ref().map(|library| virtual_tables(library));
    assert!(ours.len() >= 15, "{:?}", ours.keys());
    for (class, methods) in ours {
        assert_eq!(methods, theirs[&class], "{class}");
    }
    let [ours, theirs] = libraries.map(|library| symbols(&library));
    // A program has its own copy of what is weak.
    for (name, (kind, _, size)) in theirs.iter().filter(|(name, it)| name.starts_with("_ZN3MPI") && it.0 != 'W') {
        let is_sized =
            *kind == 'T' || name.contains("version_string") || ours.get(name).is_some_and(|it| it.2 == *size);
        assert!(ours.contains_key(name) && is_sized, "{name}");
    }
}

#[test]
fn no_library_makes_stacks_executable_and_the_auditor_needs_no_other() {
    let files = fs::read_dir(prefix().join("lib")).unwrap().map(|entry| entry.unwrap().path());
    let libraries: Vec<_> = files.filter(|file| file.is_file() && file.to_string_lossy().contains(".so")).collect();
    assert!(libraries.len() >= 7);
    for library in libraries {
        let headers = stdout_of(Command::new("readelf").arg("-ldW").arg(&library));
        assert!(headers.lines().any(|line| line.contains("GNU_STACK") && line.contains(" RW ")), "{library:?}");
        assert!(!library.ends_with("libnemesia_audit.so") || !headers.contains("NEEDED"));
    }
}
