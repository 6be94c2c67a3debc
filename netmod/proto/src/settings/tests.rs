use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn with(name: &str, value: &str) -> Result<Settings, SettingsError> {
    Settings::from_vars([(name, value)])
}

#[test]
fn case_space_and_units_do_not_matter() {
    for (name, clean, typed) in [
        ("NEMESIA_DEVICES", "self,ofi-msg", &[" OFI_MSG , Self,\r\n", "self ofi-msg"][..]),
        ("NEMESIA_EAGER_BUDGET", "1572864", &["1.5MiB", "1536 kib ", "1.5 Mi"]),
        ("NEMESIA_SPIN", "500us", &["500 µs", "0.5 MS", "0.0005"]),
        ("NEMESIA_CLOSE_TIMEOUT", "300s", &["300", "5M", "5 Minutes", "4m 60s", "5:00", "00:05:00", "0-0:5"]),
        ("NEMESIA_CKPT_EVERY", "36h", &["1-12", "36:00:00", " 1-11:59:60 ", "2160:0"]),
        ("NEMESIA_PROFILE", "on", &["1", " Yes\r\n", "TRUE"]),
        ("NEMESIA_CKPT_FILES", "a b:/c\\:d", &[":a b::/c\\:d:\r\n", "a b : /c\\:d: :"]),
    ] {
        let expected = with(name, clean).unwrap();
        assert_ne!(expected, Settings::default());
        for value in typed {
            assert_eq!(with(&name.to_lowercase(), value).as_ref(), Ok(&expected), "{value:?}");
        }
    }
    assert_eq!(with("NEMESIA_CKPT_FILES", "\\ a\\  :").unwrap().ckpt_files, [std::path::Path::new(" a ")]);
    assert_eq!(with("NEMESIA_SPIN", "0").unwrap().spin, Duration::ZERO);
}

#[test]
fn an_empty_value_and_a_foreign_name_change_nothing() {
    let settings = Settings::from_vars([("NEMESIA_DEVICES", " "), ("NEMESIS", "x")]);
    assert_eq!(settings, Ok(Settings::default()));
}

#[test]
fn a_misspelling_is_reported_with_the_choices() {
    let name = with("NEMESIA_DEVICE", "shm").unwrap_err().to_string();
    assert!(name.contains("NEMESIA_DEVICE is not") && name.contains("NEMESIA_DEVICES,"), "{name}");
    let value = with("NEMESIA_DEVICES", "self,tcp").unwrap_err().to_string();
    assert!(value.contains("self,tcp") && value.contains("shm, ofi and ofi-msg"), "{value}");
}

#[test]
fn values_out_of_range_are_refused() {
    for (name, value) in [
        ("NEMESIA_DEVICES", ","),
        ("NEMESIA_EAGER_BUDGET", "-1"),
        ("NEMESIA_EAGER_BUDGET", "2 TiB"),
        ("NEMESIA_SPIN", "-1"),
        ("NEMESIA_SPIN", "inf"),
        ("NEMESIA_SPIN", "2 years"),
        ("NEMESIA_IFACE", &"x".repeat(MAX_VALUE + 1)),
    ] {
        assert!(matches!(with(name, value), Err(SettingsError::BadValue { .. })), "{value}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn what_is_accepted_is_shown_in_a_form_that_reads_back(
        value in r"[0-9]{0,12}(\.[0-9]{0,3})? ?(|ms|us|h|KiB|MB|self|shm|on)|[0-9:-]{1,14}|[a :\\]{1,8}|\PC{0,12}",
    ) {
        for row in Settings::DEFINITIONS {
            if let Ok(settings) = with(row.name, &value) {
                prop_assert_eq!(with(row.name, &row.value(&settings)), Ok(settings));
            }
        }
    }
}
