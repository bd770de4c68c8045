//! The worked code generator's kernels against the CPU.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use ptx_runtime::Device;

use super::filter_expression::filter;
use super::picture::{check_close, clamped, noise};
use crate::runtime_api::fixture::trial;

pub fn trials() -> Vec<Trial> {
    vec![
        trial("front_ends::generated_filters_match_the_cpu", match_the_cpu),
        trial(
            "front_ends::the_generator_places_syntax_errors",
            places_syntax_errors,
        ),
    ]
}

type Formula = fn(&dyn Fn(i32, i32) -> f32) -> f32;

fn match_the_cpu(device: &Device) -> Result<()> {
    let cases: [(&str, Formula); 3] = [
        ("2 * abs(p(1, 0) - p(-1, 0))", |p| {
            2.0 * (p(1, 0) - p(-1, 0)).abs()
        }),
        ("1 - p(0,0) / 2 - -p(-20, 11) * .25", |p| {
            1.0 - p(0, 0) / 2.0 + p(-20, 11) * 0.25
        }),
        ("0.5", |_| 0.5),
    ];
    let input = noise();
    for (expression, formula) in cases {
        check_close(
            &input,
            &filter(device, expression, &input)?,
            1,
            |x, y, channel| match channel {
                3 => 1.0,
                _ => formula(&|dx, dy| clamped(&input, x + dx, y + dy, channel)),
            },
        )?;
    }
    Ok(())
}

fn places_syntax_errors(device: &Device) -> Result<()> {
    for (expression, message) in [
        ("p(1 2)", "expected `,` at ` 2)`"),
        ("1 + q", "expected a number at `q`"),
        ("(1))", "unexpected `)`"),
    ] {
        let error = filter(device, expression, &noise())
            .err()
            .map(|error| error.to_string());
        ensure!(error.as_deref() == Some(message), "{expression}: {error:?}");
    }
    Ok(())
}
