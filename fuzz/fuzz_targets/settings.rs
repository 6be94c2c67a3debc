//! Any value of any setting is refused, or is shown in a form that is accepted again.
#![no_main]

use netmod::settings::Settings;

libfuzzer_sys::fuzz_target!(|value: &str| {
    for row in Settings::DEFINITIONS {
        if let Ok(settings) = Settings::from_vars([(row.name, value)]) {
            assert_eq!(Settings::from_vars([(row.name, row.value(&settings))]), Ok(settings));
        }
    }
});
