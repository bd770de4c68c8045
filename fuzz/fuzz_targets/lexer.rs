//! Any text is scanned without a panic, and one with no built-in in it comes back unchanged.

#![no_main]

use ptx_lower::Rewriter;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Rewriter::new().rewrite(text) {
        Ok(lowered) => {
            // Kernels may be renamed, and their `__constant` and `__local` arguments lowered.
            let ours = ["_Z", "__translate", "ptxl_", ".entry", "\u{feff}", "\0"];
            if !ours.iter().any(|mark| text.contains(mark)) {
                assert_eq!(lowered.ptx(), text);
            }
        }
        Err(error) => assert!(
            error
                .place()
                .is_none_or(|place| place.line <= text.split('\n').count())
        ),
    }
});
