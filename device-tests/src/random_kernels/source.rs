//! Whole random kernels: ids and guards, a random body, and writes that never race.

use ptx_defines::{ImageKind, NumericClass};

use super::access::{self, Access};
use super::body::Body;
use super::dice::Dice;
use super::scene::{Picture, Scene, Sharing};

/// The definitions that every kernel of a program shares.
pub fn prelude() -> String {
    access::declarations() + include_str!("prelude.cl")
}

/// A kernel whose result on `scene` does not depend on how its work-items are scheduled.
pub fn kernel(dice: &Dice, name: &str, scene: &Scene) -> String {
    let readable = if scene.sharing == Sharing::InPlace {
        1
    } else {
        2
    };
    let accesses = (0..dice.count(1..=3)).map(|nth| {
        let input = dice.count(0..=nth.min(readable)) as usize;
        Access::random(dice, input, scene.inputs[input])
    });
    let accesses: Vec<Access> = accesses.collect();
    let start = match scene.sharing {
        Sharing::InPlace => format!(
            "hash += as_uint4({});\n",
            Access::own_pixel("in2", scene.inputs[2]).read("0", "0")
        ),
        Sharing::Buffers => "hash += old_cells[cell];\n".to_owned(),
        _ => String::new(),
    };
    let exchange = if scene.obstacles && scene.group.is_some() && dice.chance(30) {
        exchange(&accesses[0])
    } else {
        String::new()
    };
    let writes = writes(dice, scene);
    let body = Body {
        dice,
        scene,
        accesses,
        last_words: writes.clone(),
    }
    .block(2);
    let work = match dice.count(0..=9) {
        0..=3 => format!("if (x >= width || y >= height) return;\n{body}{writes}"),
        4 => format!(
            "if (x >= get_image_width(out0) || y >= get_image_height(out0)) return;\n{body}{writes}"
        ),
        5 => format!("if (x < width && y < height) {{\n{body}{writes}}}\n"),
        _ => format!("{body}{writes}"),
    };
    format!(
        "kernel void {name}({}) {{\n{}\n\
         size_t cell = CELL;\n\
         float4 sum = 0;\nuint4 hash = {};\n{start}{exchange}{work}}}\n",
        parameters(scene),
        ids(dice, scene),
        dice.pick(&["1", "x * 7 + y * 131"]),
    )
}

/// The same list for every kernel, so most leave some of it unused.
fn parameters(scene: &Scene) -> String {
    let third = match scene.inputs[2].desc.kind {
        ImageKind::D3 => "image3d_t",
        ImageKind::D2Array => "image2d_array_t",
        _ => "image2d_t",
    };
    let access = if scene.sharing == Sharing::ReadWrite {
        "read_write"
    } else {
        "write_only"
    };
    format!(
        "read_only image2d_t in0, read_only image2d_t in1, read_only {third} in2, {access} image2d_t out0,\n\
         write_only image2d_t out1, sampler_t given, constant float *table, global const float *weights,\n\
         global const uint *old_cells, global uint *cells, global uint *counters,\n\
         int width, int height, int radius, int stride, int shift, float gain"
    )
}

fn ids(dice: &Dice, scene: &Scene) -> String {
    let planes = scene.planes;
    if planes > 1 {
        return format!(
            "int x = get_global_id(0), y = get_global_id(1) * {planes} + get_global_id(2);"
        );
    }
    let ids = dice.weighted(&[
        (10, "int x = get_global_id(0), y = get_global_id(1);"),
        (2, "int2 place = (int2)(get_global_id(0), get_global_id(1));\nint x = place.x, y = place.y;"),
        (2 * u32::from(scene.obstacles), "int x = ID_FROM_GROUP(0), y = ID_FROM_GROUP(1);"),
]);
    ids.to_owned()
}

/// Passes texels between the work-items of a group, before any of them has returned.
fn exchange(access: &Access) -> String {
    format!(
        "local float4 passed[256];\nsize_t me = get_local_linear_id();\npassed[me] = {};\n\
         barrier(CLK_LOCAL_MEM_FENCE);\nsum += passed[(me + 5) % (get_local_size(0) * get_local_size(1))];\n",
        access.value("0", "0"),
    )
}

fn write(dice: &Dice, image: &str, picture: Picture, place: &str) -> String {
    let bits = "(hash + as_uint4(sum))";
    let value = match picture.class() {
        NumericClass::Float if dice.chance(40) => "sum * 0.4f + tame(hash) * 0.5f".to_owned(),
        NumericClass::Float => format!("tame({bits}) * 1.1f - 0.05f"),
        // Shifts of varied length give values that fit the channel and values that saturate.
        NumericClass::Signed => format!("as_int4(scramble({bits})) >> (int4)(25, 24, 16, 0)"),
        NumericClass::Unsigned => format!("scramble({bits}) >> (uint4)(24, 23, 16, 0)"),
    };
    format!(
        "write_image{}({image}, (int2)({place}), {value});\n",
        picture.suffix()
    )
}

/// Writes through a mapping that gives no two work-items the same pixel.
fn scattered_write(dice: &Dice, image: &str, picture: Picture) -> String {
    let to = |place| write(dice, image, picture, place);
    match dice.count(0..=19) {
        0 => to("y, x"),
        1 => to("width - 1 - x, y"),
        2 => to("x - 3, y + 1"),
        3 => to("x + radius, height - y"),
        4 => to("2 * x, y") + "hash += 9;\n" + &to("2 * x + 1, y"),
        5 => format!(
            "for (int k = 0; k <= radius; k++) {{\nhash += k;\n{}}}\n",
            to("x, 4 * y + k")
        ),
        6 => format!("if (hash.x & 4) {}", to("x, y")),
        7 => format!("if (!(x & 1) && !(y & 1)) {}", to("x / 2, y / 2")),
        // The later of a work-item's own two writes wins.
        8 => format!("{}hash += 3;\nif (x % 3) {}", to("x, y"), to("x, y")),
        _ => to("x, y"),
    }
}

fn writes(dice: &Dice, scene: &Scene) -> String {
    let [first, second] = scene.outputs;
    let mut text = match scene.sharing {
        Sharing::Outputs => {
            return write(dice, "out0", first, "2 * x, y")
                + "hash += 5;\n"
                + &write(dice, "out1", second, "2 * x + 1, y");
        }
        Sharing::InPlace => write(dice, "out0", first, "x, y"),
        Sharing::ReadWrite => {
            let read_back = format!(
                "hash = stir(hash, as_uint4({}));\n",
                Access::own_pixel("out0", first).read("0", "0")
            );
            let fence = "atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);\n";
            [
                read_back.clone(),
                write(dice, "out0", first, "x, y"),
                fence.to_owned(),
                read_back,
                write(dice, "out1", second, "x, y"),
            ]
            .concat()
        }
        _ => scattered_write(dice, "out0", first),
    };
    if scene.sharing != Sharing::ReadWrite && dice.chance(30) {
        text += &scattered_write(dice, "out1", second);
    }
    if scene.sharing == Sharing::Buffers || dice.chance(15) {
        text += &format!(
            "cells[cell] {} hash.x ^ as_uint(sum.x);\n",
            if scene.obstacles { "+=" } else { "=" }
        );
    }
    if scene.obstacles && dice.chance(15) {
        text += "atomic_add(counters + hash.x % 64, hash.y);\n";
    }
    text
}
