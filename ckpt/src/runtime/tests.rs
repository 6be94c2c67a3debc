use netmod::job::Job;
use netmod::settings::Settings;
use netmod::{Buffer, Pattern, Rank, SendMode};

use super::*;

/// Runs a job of two ranks, as threads.
fn job(setting: &str, folder: &std::path::Path, rank: impl Fn(&Channel, &mut Checkpoints) + Sync) {
    let settings = Settings::from_vars([(setting, folder)]).unwrap();
    std::thread::scope(|scope| {
        for job in Job::in_process(&[0, 0]) {
            scope.spawn(|| {
                let channel = Channel::open(job, settings.clone()).unwrap();
                let mut checkpoints = Checkpoints::attach(&channel).unwrap();
                rank(&channel, &mut checkpoints);
                checkpoints.finish();
                channel.close().unwrap();
            });
        }
    });
}

#[test]
fn a_program_on_the_channel_alone_gets_its_regions_and_messages_back() {
    let folder = tempfile::tempdir().unwrap();
    job("NEMESIA_CKPT_DIR", folder.path(), |channel, checkpoints| {
        let me = channel.rank().0;
        assert_eq!(checkpoints.restarting(), None);
        channel.lock().send(Rank(1 - me), 5, vec![me as u8; 3].into(), SendMode::Standard);
        let twice = checkpoints.save(&[("a", b""), (["a", "b"][me as usize], b"")]).unwrap_err();
        assert!(twice.to_string().contains("rank 0 (host-0): two regions are named \"a\""), "{twice}");
        assert_eq!(checkpoints.save(&[("empty", b""), ("rank", &[me as u8; 2])]).unwrap().wave, Wave(2));
    });
    let wave = folder.path().join("wave-000002");
    job("NEMESIA_CKPT_FROM", &wave, |channel, checkpoints| {
        let (me, mut region) = (channel.rank().0 as u8, [9; 2]);
        assert_eq!((checkpoints.restarting(), checkpoints.saved_len("rank")), (Some(Wave(2)), Some(2)));
        checkpoints.restore(&mut [("rank", &mut region)]).unwrap();
        assert_eq!(region, [me; 2]);
        let mut engine = channel.lock();
        let receive = engine.receive(Pattern { source: None, bits: 5, ignore: 0 }, Buffer::from(vec![9; 3]));
        assert_eq!(engine.finish(receive).buffer.into_vec(), [1 - me; 3]);
        drop(engine);
        assert_eq!(checkpoints.save(&[]).unwrap().folder, folder.path().canonicalize().unwrap().join("wave-000003"));
    });
    job("NEMESIA_CKPT_FROM", &wave, |_, checkpoints| {
        let mut region = [9; 2];
        let misfit = checkpoints.restore(&mut [("rank", &mut region), ("empty", &mut [0])]).unwrap_err();
        assert!(misfit.to_string().contains("was saved with 0 bytes, not 1") && region == [9; 2], "{misfit}");
    });
}
