//! The launcher's command line, in the spellings of Hydra and of Open MPI.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::slice;

use super::hosts::Hosts;

/// The most ranks that a count may ask for.
pub const MAX_RANKS: u32 = 1 << 24;

pub type Variables = Vec<(OsString, OsString)>;

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    /// Never empty. A program's place here is its `MPI_APPNUM`.
    pub programs: Vec<Program>,
    pub variables: Variables,
    pub hosts: Hosts,
    pub binding: Option<Binding>,
    pub universe_size: Option<u32>,
    /// Only another launcher acts on it.
    pub ranks_per_host: Option<u32>,
    pub prepends_rank: bool,
    pub outlives_deaths: bool,
}

/// One of the parts between colons.
#[derive(Debug, Default, PartialEq)]
pub struct Program {
    pub ranks: Option<u32>,
    pub folder: Option<PathBuf>,
    pub variables: Variables,
    /// The program's name, then its arguments.
    pub words: Vec<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    None,
    Core,
    HardwareThread,
}

/// Why a command line gave no [`Options`].
#[derive(Debug, PartialEq)]
pub enum Unparsed {
    /// Another launcher may know this option.
    Unknown(String),
    Wrong(String),
    Version,
}

impl Options {
    pub fn parse(arguments: &[OsString]) -> Result<Self, Unparsed> {
        let mut options = Self::default();
        for part in arguments.split(|word| word == ":") {
            let mut program = Program::default();
            let mut rest = part.iter();
            while let Some(word) = rest.as_slice().first().filter(|word| word.as_bytes().starts_with(b"-")) {
                rest.next();
                if word == "--" {
                    break;
                }
                options.take(&mut program, Argument::new(word, &mut rest))?;
            }
            program.words = rest.cloned().collect();
            if program.words.is_empty() {
                return Err(Unparsed::Wrong("a program to run is missing".into()));
            }
            options.programs.push(program);
        }
        Ok(options)
    }

    fn take(&mut self, program: &mut Program, mut option: Argument) -> Result<(), Unparsed> {
        match &*option.name.clone() {
            // Hydra reads a count of 0 as none given.
            "n" | "np" => program.ranks = Some(option.count()?).filter(|&count| count > 0),
            "wdir" | "wd" => program.folder = Some(option.value()?.into()),
            "env" => program.variables.push(option.assignment()?),
            "initial-errhandler" => {
                program.variables.push(("NEMESIA_INITIAL_ERRHANDLER".into(), option.value()?.into()))
            }
            "genv" => self.variables.push(option.assignment()?),
            "x" => self.variables.extend(split_at_equals(option.value()?).map(|(name, it)| (name.into(), it.into()))),
            "host" | "hosts" | "H" => self.hosts.add_list(&option.value()?.to_string_lossy()),
            "f" | "hostfile" | "machinefile" => {
                // The other launcher has its own words for a file that cannot be read.
                self.hosts.add_file(option.value()?.as_ref()).map_err(|error| option.unknown(&format!(" ({error})")))?
            }
            "bind-to" => {
                self.binding = Some(match &*option.value()?.to_string_lossy().trim().to_lowercase() {
                    "none" => Binding::None,
                    "core" => Binding::Core,
                    "hwthread" => Binding::HardwareThread,
                    other => return Err(option.unknown(&format!(" with {other}"))),
                });
            }
            "ppn" => self.ranks_per_host = Some(option.count()?),
            "usize" => self.universe_size = Some(option.count().map_err(|_| option.unknown(" with a word"))?),
            _ if option.attached.is_some() => return Err(option.unknown("")),
            "prepend-rank" | "l" => self.prepends_rank = true,
            "disable-auto-cleanup" => {
                self.outlives_deaths = true;
                self.variables.push(("MPIEXEC_OUTLIVES_DEATHS".into(), "1".into()));
            }
            "oversubscribe" | "allow-run-as-root" | "genvall" | "envall" => {}
            "version" => return Err(Unparsed::Version),
            _ => return Err(option.unknown("")),
        }
        Ok(())
    }

    /// Each program's number of ranks. One that gives no count gets `slots`, as under Hydra.
    pub fn counts(&self, slots: u32) -> impl Iterator<Item = u32> {
        self.programs.iter().map(move |program| program.ranks.unwrap_or(slots))
    }
}

/// An option, and the words that its values may come from.
struct Argument<'a, 'r> {
    word: &'a OsStr,
    name: String,
    /// The value in the word itself, as in `--np=4` or `-n4`.
    attached: Option<&'a OsStr>,
    rest: &'r mut slice::Iter<'a, OsString>,
}

impl<'a, 'r> Argument<'a, 'r> {
    fn new(word: &'a OsStr, rest: &'r mut slice::Iter<'a, OsString>) -> Self {
        let (name, attached) = match word.as_bytes() {
            [b'-', b'n', b'0'..=b'9', ..] => ("n".as_ref(), Some(OsStr::from_bytes(&word.as_bytes()[2..]))),
            _ => split_at_equals(word).map_or((word, None), |(name, value)| (name, Some(value))),
        };
        Self { word, name: name.to_string_lossy().trim_start_matches('-').into(), attached, rest }
    }

    fn value(&mut self) -> Result<&'a OsStr, Unparsed> {
        let value = self.attached.take().or_else(|| self.rest.next().map(OsString::as_os_str));
        value.ok_or_else(|| Unparsed::Wrong(format!("{} needs a value", self.word.display())))
    }

    fn count(&mut self) -> Result<u32, Unparsed> {
        let text = self.value()?.to_string_lossy();
        let wrong = || Unparsed::Wrong(format!("-{} takes a number up to {MAX_RANKS}, not {text:?}", self.name));
        text.trim().parse().ok().filter(|&count| count <= MAX_RANKS).ok_or_else(wrong)
    }

    /// `NAME VALUE` or `NAME=VALUE`.
    fn assignment(&mut self) -> Result<(OsString, OsString), Unparsed> {
        let first = self.value()?;
        let (name, value) = split_at_equals(first).map_or_else(|| self.value().map(|value| (first, value)), Ok)?;
        Ok((name.into(), value.into()))
    }

    fn unknown(&self, detail: &str) -> Unparsed {
        Unparsed::Unknown(format!("{}{detail}", self.word.display()))
    }
}

fn split_at_equals(word: &OsStr) -> Option<(&OsStr, &OsStr)> {
    let bytes = word.as_bytes();
    let at = bytes.iter().position(|&byte| byte == b'=')?;
    Some((OsStr::from_bytes(&bytes[..at]), OsStr::from_bytes(&bytes[at + 1..])))
}

/// Takes the words of arbitrary text as a command line, unless one of them could name a file to open.
#[cfg(any(test, fuzzing))]
pub fn exercise(text: &str) {
    let words = Vec::from_iter(text.split(' ').map(OsString::from));
    if let Some(Ok(options)) = (!text.contains("-f") && !text.contains("file")).then(|| Options::parse(&words)) {
        assert!(!options.programs.is_empty() && options.programs.iter().all(|program| !program.words.is_empty()));
        assert!(options.counts(1).all(|count| (1..=MAX_RANKS).contains(&count)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_line_gives_programs_with_ranks_or_is_refused() {
        let mut random = fastrand::Rng::with_seed(1);
        let words =
            ["-n", "-n0", "--np=3", "2", "99999999", "-genv", "-x", "A=b", "-H", "-wd", "-l", "--", ":", "a", ""];
        for len in 0..20_000 {
            exercise(&Vec::from_iter((0..len % 9).map(|_| words[random.usize(..words.len())])).join(" "));
        }
    }

    fn parse(line: &str) -> Result<Options, Unparsed> {
        Options::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn both_launchers_spellings_mean_the_same() {
        let hydra = parse("-n 3 -genv A b=c -wdir /x -bind-to core -prepend-rank app -n 9").unwrap();
        for line in [
            "--np 3 -x A=b=c -x PATH --wd /x --bind-to CORE -l --oversubscribe --allow-run-as-root app -n 9",
            "-n3 -genv A=b=c -wdir /x -bind-to core -l app -n 9",
            "--n=3\r --genv=A=b=c --wdir=/x --bind-to=core --prepend-rank -- app -n 9",
        ] {
            assert_eq!(parse(line).as_ref(), Ok(&hydra), "{line}");
        }
        assert_eq!(hydra.variables, [("A".into(), "b=c".into())]);
        assert_eq!((hydra.programs[0].ranks, hydra.programs[0].words.len()), (Some(3), 3));
    }

    #[test]
    fn counts_folders_and_variables_belong_to_one_program() {
        let options = parse("-n 2 -env A 1 -wdir x a : b").unwrap();
        assert_eq!(options.programs[1], Program { words: vec!["b".into()], ..Program::default() });
        assert_eq!(options.counts(8).collect::<Vec<_>>(), [2, 8]);
        assert_eq!(parse("a").unwrap().counts(8).collect::<Vec<_>>(), [8]);
    }

    #[test]
    fn what_another_launcher_may_know_is_told_from_what_is_wrong() {
        for line in ["-rmk user a", "-bind-to socket a", "--mca x y a", "a : -path /x b", "-l=2 a", "-usize SYSTEM a"] {
            assert!(matches!(parse(line), Err(Unparsed::Unknown(_))), "{line}");
        }
        for line in ["-n", "-n 2", "-n two a", "-n -1 a", "-n 99999999999 a", "a :", "-genv A"] {
            assert!(matches!(parse(line), Err(Unparsed::Wrong(_))), "{line}");
        }
    }
}
