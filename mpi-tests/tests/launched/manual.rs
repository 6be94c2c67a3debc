//! The manual is true: its commands work, its links lead somewhere, and its page of settings is the code's.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use mpi_tests::{repository, scratch, stdout_of};
use netmod::settings::Settings;

#[test]
fn the_readmes_commands_work() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).map(|rest| rest.split_once("```").expect("a block ends").0);
    // The test command is the one that is running now.
    let script: Vec<_> = blocks.flat_map(str::lines).filter(|line| !line.starts_with("scripts/test")).collect();

    let (home, real_home) = (scratch(), env::home_dir().unwrap());
    let mut bash = Command::new("timeout");
    bash.args(["1800", "bash", "-euc", &script.join("\n")]).current_dir(repository());
    for (variable, folder) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        bash.env(variable, env::var_os(variable).unwrap_or(real_home.join(folder).into()));
    }
    let output = stdout_of(bash.env("HOME", home.path()).env("HYDRA_IFACE", "lo"));
    for line in ["rank 0: the send was cancelled", "rank 1: received \"the second plan\""] {
        assert_eq!(output.matches(line).count(), 2, "the demo and the example each print {line:?}:\n{output}");
    }
}

#[test]
fn links_lead_to_files_and_the_readme_lists_every_page() {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<PathBuf> = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md")).collect();
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    for page in &pages {
        assert!(readme.contains(&format!("(docs/{})", page.file_name().unwrap().display())), "{page:?} is not listed");
    }
    for page in pages.into_iter().chain(["README.md", "CONTRIBUTING.md"].map(|name| repository().join(name))) {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2);
        let links = prose.flat_map(|part| part.split("](").skip(1)).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.contains("://")) {
            assert!(page.with_file_name(link).exists(), "{page:?} links to {link}");
        }
    }
}

const SETTINGS_INTRODUCTION: &str = "\
# Settings

<!-- Generated from netmod/proto/src/settings/table.rs by `UPDATE_DOCS=1 cargo test -p mpi-tests page_of_settings`. -->

Settings are environment variables, and `nemesia info` shows their present values. Surrounding space does not
matter, nor does letter case outside a path, and an empty value means the default. A `NEMESIA_*` name or value that is not understood stops the job, with
a list of the valid choices. A value has at most 4,096 bytes. libfabric's own `FI_*` variables apply as usual.
";

#[test]
fn the_page_of_settings_is_current() {
    let mut page = String::from(SETTINGS_INTRODUCTION);
    for row in Settings::DEFINITIONS {
        let default = if row.default.is_empty() { "unset".into() } else { format!("`{}`", row.default) };
        write!(page, "\n## {}\n\n{}\n\n- Default: {default}\n- Takes: {}\n", row.name, row.meaning, row.form).unwrap();
        if !row.memory.is_empty() {
            writeln!(page, "- Memory at worst: {}", row.memory).unwrap();
        }
    }
    let path = repository().join("docs/settings.md");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == page, "run this test with UPDATE_DOCS=1");
}
