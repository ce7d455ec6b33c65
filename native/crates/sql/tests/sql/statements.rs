use crate::records::Run;

#[test]
fn a_malformed_setting_shows_no_value() {
    let run = Run::new(&[]);
    for verb in ["SET", "RESET", "EXPLAIN RESET"] {
        for value in ["'hush'", "hush", "\"hush\"", "= 'hush' 'hush'", "'hush"] {
            let sql = format!("{verb} sedona.s3.secret_access_key {value}");
            let message = run.collect(&sql).unwrap_err().to_string();
            assert!(!message.contains("hush"), "{sql}: {message}");
        }
    }
}
