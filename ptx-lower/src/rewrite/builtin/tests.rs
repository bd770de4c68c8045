//! Recognition, against symbols and prototypes that clang emits.

use std::io::Write;
use std::process::{Command, Stdio};

use ptx_defines::{Access, ImageKind};

use super::image::Convention;
use super::*;
use crate::{Coord, EmitError, Emitter, Image, Operand, Read, SamplerSource, Texel, TexelType};

fn ours(symbol: &str) -> Builtin {
    match Builtin::recognise(symbol) {
        Recognition::Ours(builtin) => builtin,
        other => panic!("{symbol} is {other:?}"),
    }
}

#[test]
fn symbols_have_their_prototypes_sizes() {
    for (symbol, arguments, result) in [
        (
            "_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i",
            &[8, 8, 8][..],
            16,
        ),
        (
            "_Z11read_imagef14ocl_image3d_ro11ocl_samplerDv4_fS1_S1_",
            &[8, 8, 16, 16, 16],
            16,
        ),
        ("_Z11read_imagef20ocl_image2d_depth_rwDv2_i", &[8, 8], 4),
        ("_Z11read_imageh21ocl_image1d_buffer_roi", &[8, 4], 8),
        (
            "_Z12write_imagei14ocl_image3d_woDv4_iiS0_",
            &[8, 16, 4, 16],
            0,
        ),
        (
            "_Z12write_imageh20ocl_image1d_array_woDv2_iDv4_Dh",
            &[8, 8, 8],
            0,
        ),
        ("_Z13get_image_dim14ocl_image3d_wo", &[8], 16),
        ("_Z20get_image_array_size20ocl_image2d_array_ro", &[8], 8),
        ("_Z13get_global_idj", &[4], 8),
        ("_Z12get_work_dimv", &[], 4),
        ("_Z18work_group_barrierj12memory_scope", &[4, 4], 0),
        (
            "_Z22atomic_work_item_fencej12memory_order12memory_scope",
            &[4, 4, 4],
            0,
        ),
        ("__translate_sampler_initializer", &[4], 8),
        (
            "ptxl_sample_2d_array_ro_f32_lod_offset",
            &[8, 4, 4, 4, 4, 4, 4, 4],
            16,
        ),
        ("ptxl_gather_r_2d_depth_ro_f32", &[8, 4, 4, 4], 16),
        ("ptxl_sample_cube_ro_f32_compare", &[8, 4, 4, 4, 4, 4, 4], 4),
        ("ptxl_read_cube_array_rw_i32_lod", &[8, 4, 4, 4, 4], 16),
        ("ptxl_write_3d_rw_f16", &[8, 4, 4, 4, 4, 4], 0),
        ("ptxl_layers_cube_array_ro", &[8], 4),
    ] {
        let builtin = ours(symbol);
        assert_eq!(
            (&*builtin.argument_bytes(), builtin.result_bytes()),
            (arguments, result),
            "{symbol}"
        );
    }
}

#[test]
fn both_conventions_mean_the_same_and_place_their_words() {
    let opencl = ours("_Z13write_imageui20ocl_image2d_array_woDv4_iiDv4_j");
    let plain = ours("ptxl_write_2d_array_wo_u32_lod");
    let call = |convention| ImageCall {
        kind: ImageKind::D2Array,
        access: Access::WriteOnly,
        action: Action::Write {
            texel: TexelType::U32,
            level: Level::Lod,
        },
        convention,
    };
    assert_eq!(
        [opencl, plain],
        [Convention::OpenCl, Convention::Plain]
            .map(call)
            .map(Builtin::Image)
    );
    assert_eq!(*opencl.coordinate_words(), [(1, 0), (1, 1)]);
    assert_eq!(*opencl.texel_words(), [(3, 0), (3, 1), (3, 2), (3, 3)]);
    assert_eq!(*plain.coordinate_words(), [(1, 0), (2, 0)]);
    assert_eq!(*plain.texel_words(), [(5, 0), (6, 0), (7, 0), (8, 0)]);
}

#[test]
fn image_builtins_that_we_lack_are_unsupported() {
    let long = format!("_Z11read_imagef{}i", "P".repeat(100_000));
    for (symbol, reason) in [
        ("_Z11read_imagef19ocl_image2d_msaa_roDv2_ii", "multi-sample"),
        (
            "_Z21get_image_num_samples19ocl_image2d_msaa_ro",
            "multi-sample",
        ),
        (
            "_Z11read_imagef14ocl_image2d_rw11ocl_samplerDv2_f",
            "no image built-in",
        ),
        ("_Z11read_imagef14ocl_image2d_woDv2_i", "no image built-in"),
        ("_Z11read_imagef14ocl_image2d_roDv4_i", "no image built-in"),
        ("_Z11read_imagefPv", "no image built-in"),
        ("_Z11read_imagef14ocl_ima", "no image built-in"),
        (&long, "no image built-in"),
        ("ptxl_sample_2d_rw_f32", "no operation"),
        ("ptxl_gather_r_3d_ro_f32", "no operation"),
    ] {
        let recognition = Builtin::recognise(symbol);
        assert!(
            matches!(recognition, Recognition::Unsupported(why) if why.contains(reason)),
            "{symbol}"
        );
    }
}

#[test]
fn other_functions_are_foreign() {
    for symbol in [
        "",
        "_Z",
        "_Z99x",
        "_Z1é",
        "read_imagef",
        "barrier",
        "vprintf",
        "_Z3expf",
        "_Z7barrierPi",
        "_Z13get_global_idv",
        "_Z15read_image_rowsPc",
        "_ZN2my11read_imagefEi",
    ] {
        assert_eq!(Builtin::recognise(symbol), Recognition::Foreign, "{symbol}");
    }
}

#[test]
fn no_two_operations_share_a_plain_name() {
    let count =
        |kind| Access::ALL.map(|access| ImageCall::all(kind, access, Convention::Plain).count());
    let named = plain::BUILTINS
        .values()
        .filter(|builtin| matches!(builtin, Builtin::Image(_)));
    assert_eq!(
        named.count(),
        ImageKind::ALL.into_iter().flat_map(count).sum::<usize>()
    );
}

/// The symbols that clang gives the declarations of its own `opencl-c.h`.
fn declared_by(clang: &str, triple: &str, standard: &str) -> Vec<String> {
    let extensions = "-cl-ext=+all,-cl_intel_subgroups,-cl_intel_device_side_avc_motion_estimation";
    let mut child = Command::new(clang)
        .args([
            "-x",
            "cl",
            "-target",
            triple,
            standard,
            "-cl-no-stdinc",
            "-fsyntax-only",
            "-",
        ])
        .args([
            "-Dcl_khr_depth_images",
            "-Xclang",
            extensions,
            "-Xclang",
            "-ast-dump=json",
        ])
        .args(["-Xclang", "-ast-dump-filter=_image"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| panic!("{clang}: {error}"));
    child
        .stdin
        .take()
        .unwrap()
        .write_all(b"#include <opencl-c.h>\n")
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<serde_json::Value>()
        .filter_map(|declaration| Some(declaration.unwrap()["mangledName"].as_str()?.to_owned()))
        .collect()
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn every_image_builtin_that_clang_declares_is_ours_unless_multi_sample() {
    for (clang, triple, standard, at_least) in [
        ("clang-19", "nvptx64-nvidia-cuda", "-cl-std=CL1.2", 170),
        ("clang-19", "nvptx64-nvidia-nvcl", "-cl-std=CL3.0", 300),
        ("clang-22", "nvptx64-nvidia-nvcl", "-cl-std=CL2.0", 300),
        ("clang-22", "nvptx64-nvidia-cuda", "-cl-std=CL3.0", 300),
    ] {
        let mut recognised = rustc_hash::FxHashSet::default();
        for symbol in declared_by(clang, triple, standard) {
            match Builtin::recognise(&symbol) {
                Recognition::Ours(builtin) => drop(recognised.insert(builtin)),
                other => assert!(symbol.contains("_msaa"), "{symbol} is {other:?}"),
            }
        }
        assert!(
            recognised.len() >= at_least,
            "{clang} {standard}: {}",
            recognised.len()
        );
    }
}

/// The code for `symbol`, given the words of its arguments after the image and the sampler.
fn emitted(symbol: &str, words: &[&[Operand]]) -> Result<String, EmitError> {
    let builtin = ours(symbol);
    let mut arguments = vec![&[][..]; builtin.argument_bytes().len() - words.len()];
    arguments.extend(words);
    let call = Call {
        image: Some(Image::generic("%image")),
        sampler: SamplerSource::Register("%sampler"),
        arguments: &arguments,
        results: &RESULTS.map(Some)[..builtin.result_bytes() as usize / 4],
        launch: LaunchOperands {
            offset: [Operand::Immediate(0); 3],
            dimensions: Operand::Immediate(3),
            global_size: None,
            global_id: None,
        },
        inside: false,
    };
    Ok(builtin.emit(&emitter(), call)?.to_string())
}

const RESULTS: [&str; 4] = ["%r", "%g", "%b", "%a"];

fn emitter() -> Emitter {
    Emitter::new("sm_90".parse().unwrap())
}

#[test]
fn arguments_reach_their_operands_in_both_conventions() {
    let words = ["%u", "%v", "%layer", "%ux", "%vx", "%uy", "%vy"].map(Operand::from);
    let (at, dx, dy) = (&words[..3], &words[3..5], &words[5..]);
    let read = Read {
        image: Image::generic("%image"),
        sampler: SamplerSource::Register("%sampler"),
        at: Coord::f32(ImageKind::D2Array, at.to_vec()).gradients(dx.to_vec(), dy.to_vec()),
        into: Texel::f32(RESULTS),
    };
    let expected = emitter().lower(read).map(|code| code.to_string());
    assert!(expected.is_ok());
    let opencl = "_Z11read_imagef20ocl_image2d_array_ro11ocl_samplerDv4_fDv2_fS2_";
    assert_eq!(emitted(opencl, &[at, dx, dy]), expected);
    assert_eq!(
        emitted(
            "ptxl_sample_2d_array_ro_f32_grad",
            &Vec::from_iter(words.chunks(1))
        ),
        expected
    );
}

#[test]
fn the_emitter_accepts_every_plain_name() {
    for (name, builtin) in plain::BUILTINS.iter() {
        let words = vec![&[Operand::Immediate(2)][..]; builtin.argument_bytes().len()];
        let code = emitted(&format!("ptxl_{name}"), &words);
        assert!(
            code.is_ok_and(|code| builtin.result_bytes() == 0 || code.contains("%r")),
            "{name}"
        );
    }
}

#[test]
fn constants_must_be_constant_and_defined() {
    let (x, nine) = (&[Operand::from("%x")][..], &[Operand::Immediate(9)][..]);
    for (symbol, words, message) in [
        (
            "ptxl_sample_1d_ro_f32_offset",
            &[x, x][..],
            "the texel offset must be a constant",
        ),
        (
            "ptxl_sample_2d_ro_f32_compare",
            &[x, x, x, nine],
            "9 is not a defined comparison",
        ),
        (
            "ptxl_barrier",
            &[x, nine],
            "9 is not a defined memory scope",
        ),
    ] {
        assert_eq!(emitted(symbol, words).unwrap_err().to_string(), message);
    }
}
