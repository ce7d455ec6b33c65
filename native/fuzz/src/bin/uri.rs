//! Band URIs, the options of `RS_FromPath`, and the hiding of secrets.
#![no_main]

use sedonaj_reader::BandUri;
use sedonaj_reader::open::OpenOptions;
use sedonaj_store::{redact, redact_text};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(uri) = BandUri::parse(text) {
        assert_eq!(BandUri::parse(&uri.to_string()).unwrap(), uri);
    }
    if let Ok(options) = OpenOptions::parse(text) {
        let uri = options.band_uri(text, 1);
        assert_eq!(BandUri::parse(&uri.to_string()).unwrap(), uri);
    }
    drop((redact(text), redact_text(text)));
});
