//! Random arithmetic on ids, sizes and scalars: the expressions that the optimiser tries to fold.
//!
//! Operations that could overflow are done unsigned, so no expression is undefined.

use super::dice::Dice;

/// An `int` expression.
pub fn integer(dice: &Dice, depth: u32) -> String {
    if depth == 0 {
        return match dice.count(0..=9) {
            0..=4 => dice.pick(&["x", "y"]).to_owned(),
            5 | 6 => dice
                .pick(&[
                    "width",
                    "height",
                    "radius",
                    "stride",
                    "shift",
                    "get_image_width(in0)",
                ])
                .to_owned(),
            _ => constant(dice),
        };
    }
    let (a, b) = (
        integer(dice, depth - 1),
        integer(dice, dice.count(0..=depth - 1)),
    );
    let (constant, bits) = (constant(dice), dice.pick(&[1, 1, 2, 3, 5, 16, 31]));
    let divisor = dice.pick(&[2, 2, 3, 4, 6, 16, -2]);
    let of = dice.pick(&[
        "int", "int", "int", "uint", "short", "ushort", "uchar", "long", "ulong",
    ]);
    let value = match dice.count(0..=17) {
        0..=2 => format!("(uint){a} {} (uint){b}", dice.pick(&["+", "-"])),
        3 | 4 => format!("(uint){a} {} (uint){constant}", dice.pick(&["+", "*", "*"])),
        5 => format!("(uint){a} * (uint){b}"),
        6 | 7 => format!("({of}){a} {} ({of}){divisor}", dice.pick(&["/", "%"])),
        8 => format!("(uint){a} << {bits}"),
        9 => format!("({of}){a} >> {bits}"),
        10 | 11 => format!("{a} {} {constant}", dice.pick(&["&", "&", "|", "^"])),
        12 => format!(
            "{}(({of}){a}, ({of}){b})",
            dice.pick(&["min", "max", "abs_diff", "hadd", "mul_hi", "add_sat"])
        ),
        13 => format!("{} ? {a} : {b}", comparison(dice, depth - 1)),
        14 => format!("((long)({of}){a} * {constant} + {b}) >> {bits}"),
        15 => format!("abs((short){a})"),
        16 => format!(
            "convert_int_sat{}({})",
            dice.pick(&["", "_rtn", "_rte"]),
            float(dice, depth - 1)
        ),
        _ => format!("(uint){a} + {}", comparison(dice, depth - 1)),
    };
    format!("((int)({value}))")
}

fn constant(dice: &Dice) -> String {
    let hard = [
        -4,
        -2,
        15,
        16,
        255,
        0xFFFF,
        -0x1_0000,
        0x4000_0000,
        i32::MAX,
        -i32::MAX,
        0x0123_4567,
    ];
    format!(
        "({})",
        if dice.chance(65) {
            dice.int(-3..=9)
        } else {
            dice.pick(&hard)
        }
    )
}

/// A comparison of two integers, signed or not.
pub fn comparison(dice: &Dice, depth: u32) -> String {
    let of = dice.pick(&["int", "int", "uint", "ulong"]);
    let test = dice.pick(&["<", "<=", ">", ">=", "==", "!="]);
    format!(
        "(({of}){} {test} ({of}){})",
        integer(dice, depth),
        integer(dice, dice.count(0..=depth))
    )
}

/// A finite `float` expression.
pub fn float(dice: &Dice, depth: u32) -> String {
    let constant = format!(
        "({:?}f)",
        dice.pick(&[
            0.5f32,
            -0.5,
            1.0,
            2.0,
            0.25,
            0.3,
            -1.5,
            0.0,
            -0.0,
            3.0,
            16_777_216.0
        ])
    );
    if depth == 0 {
        return match dice.count(0..=3) {
            0 => "gain".to_owned(),
            _ => format!(
                "(float)({}){}",
                dice.pick(&["int", "int", "uint"]),
                integer(dice, dice.count(0..=1))
            ),
        };
    }
    let a = float(dice, depth - 1);
    match dice.count(0..=7) {
        0..=3 => format!("({a} {} {constant})", dice.pick(&["+", "+", "-", "*"])),
        4 => format!("({a} + {})", float(dice, 0)),
        5 => format!(
            "{}({a})",
            dice.pick(&["floor", "ceil", "rint", "round", "fabs", "-"])
        ),
        6 => format!("({a} / {})", dice.pick(&["2.0f", "3.0f", "(2.5f + gain)"])),
        _ => format!("({a} < {} ? {a} : {constant})", float(dice, 0)),
    }
}
