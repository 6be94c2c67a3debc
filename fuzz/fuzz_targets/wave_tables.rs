//! Any bytes are refused or read as an archive's index, a table of the job's files, CRIU's table of files, or a message
//! between a rank and its helper, between helpers, or from a restart.
#![no_main]

use ckpt::criu::FileTable;
use ckpt::job_files::Table;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    ckpt::exercise_helper(bytes);
    ckpt::criu::exercise_news(bytes);
    ckpt::job_files::exercise_claims(bytes);
    // The checksum would keep nearly every input from the rest of the parser.
    ckpt::store::exercise_archive(&[bytes, &twox_hash::XxHash3_64::oneshot(bytes).to_le_bytes()].concat());
    if let Ok(table) = Table::parse(bytes) {
        assert!(table.paths().all(|path| path.is_absolute() && path.iter().all(|part| part != "..")));
    }
    if let Some(written) = FileTable::parse(bytes).map(|table| table.to_bytes()) {
        assert_eq!(FileTable::parse(&written).map(|table| table.to_bytes()), Some(written));
    }
});
