//! Runs the target that `scripts/fuzz` names under libFuzzer.
#![no_main]

use std::sync::LazyLock;

use sedonaj_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("SEDONAJ_FUZZ").unwrap_or_default();
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| panic!("the targets are {names:?}"))
});

libfuzzer_sys::fuzz_target!(
    init: {
        for (number, seed) in TARGET.seeds().iter().enumerate() {
            std::fs::write(format!("seed-{number}"), seed).expect("the corpus is the working directory");
        }
    },
    |input: &[u8]| drop((TARGET.run)(input))
);
