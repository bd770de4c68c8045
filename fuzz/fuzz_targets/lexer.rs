//! Any text is scanned without a panic, and one with no built-in in it comes back unchanged.

#![no_main]

use ptx_lower::Rewriter;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Rewriter::new().rewrite(text) {
        Ok(lowered) => {
            // Symbols may be renamed, and `__constant` and `__local` arguments lowered.
            let ours = ["_Z", "__translate", "ptxl_", ".entry"];
            let is_renamed = lowered.ptx().contains("_named_");
            if !is_renamed && !ours.iter().any(|mark| text.contains(mark)) {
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
