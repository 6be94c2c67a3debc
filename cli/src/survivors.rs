//! Making Hydra's `-disable-auto-cleanup` hold for ranks that die by a signal.
//!
//! Even with that option, Hydra kills all of a host's ranks when one of them ends by a signal. So each rank is
//! started by a shell, which turns that into an exit status.

use std::ffi::OsString;

const NO_CLEANUP: &str = "disable-auto-cleanup";

/// The shell outlives the SIGUSR1 by which Hydra reports a death. The program's words stay arguments.
const SHELL: [&str; 4] = ["/bin/sh", "-c", "trap : USR1; \"$@\"; exit $?", "nemesia"];

/// Hydra's options that take no value, and those that take two. All others take one.
const FLAGS: [&str; 17] = [
    NO_CLEANUP,
    "disable-hostname-propagation",
    "disable-x",
    "enable-hostname-propagation",
    "enable-x",
    "envall",
    "envnone",
    "genvall",
    "genvnone",
    "l",
    "pmi-port",
    "prepend-rank",
    "print-all-exitcodes",
    "profile",
    "skip-launch-node",
    "v",
    "verbose",
];
const PAIRS: [&str; 2] = ["env", "genv"];

/// The launcher's arguments, with a shell before each program if they ask for no clean-up.
pub fn shield(arguments: &[OsString]) -> Vec<OsString> {
    let mut shielded = Vec::new();
    let mut is_wanted = false;
    // A colon parts the programs of one job.
    for part in arguments.split_inclusive(|word| word == ":") {
        let mut program = 0;
        while let Some(option) = part.get(program).and_then(|word| word.to_str()?.strip_prefix('-')) {
            let option = option.trim_start_matches('-');
            let (name, given) = option.split_once('=').map_or((option, 0), |(name, _)| (name, 1));
            let is_joined_pair = part.get(program + 1).is_some_and(|word| word.as_encoded_bytes().contains(&b'='));
            let values =
                if FLAGS.contains(&name) { 0 } else { 1 + usize::from(PAIRS.contains(&name) && !is_joined_pair) };
            is_wanted |= name == NO_CLEANUP;
            program += 1 + values.saturating_sub(given);
        }
        let (options, command) = part.split_at(program.min(part.len()));
        // An option that is not known here may have put this in the wrong place.
        let is_program = command.first().is_some_and(|word| which::which(word).is_ok());
        let shell = SHELL.into_iter().filter(|_| is_wanted && is_program).map(OsString::from);
        shielded.extend(options.iter().cloned().chain(shell).chain(command.iter().cloned()));
    }
    shielded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_goes_before_each_program_and_only_when_asked() {
        for marked in [
            "-disable-auto-cleanup -n 2 @ cat -l",
            "-launcher sh -genv A cat -env B=1 -l --disable-auto-cleanup -n=2 @ cat x : -n 1 @ env",
            "-n 2 cat -disable-auto-cleanup",
            "-disable-auto-cleanup -n",
        ] {
            let given: Vec<_> = marked.split(' ').filter(|&word| word != "@").map(OsString::from).collect();
            let expected = marked.split(' ').flat_map(|word| if word == "@" { SHELL.to_vec() } else { vec![word] });
            assert_eq!(shield(&given), expected.map(OsString::from).collect::<Vec<_>>(), "{marked}");
        }
    }
}
