//! Random statements: the loops, branches and reads in the middle of a kernel.
//!
//! They gather into `float4 sum` and `uint4 hash`, so that every texel and the order of the
//! reads reach the output.

use super::access::Access;
use super::arithmetic::{comparison, float, integer};
use super::dice::Dice;
use super::scene::{Scene, TABLE_LENGTH};

/// Writes the statements of one kernel.
pub struct Body<'a> {
    pub dice: &'a Dice,
    pub scene: &'a Scene,
    pub accesses: Vec<Access>,
    /// A statement that an early return may run first.
    pub last_words: String,
}

impl Body<'_> {
    /// Statements with branches nested at most `depth` deep.
    pub fn block(&self, depth: u32) -> String {
        (0..self.dice.count(1..=1 + depth))
            .map(|_| self.statement(depth))
            .collect()
    }

    fn statement(&self, depth: u32) -> String {
        let dice = self.dice;
        let access = &dice.pick(&self.accesses);
        match dice.count(0..=if depth > 0 { 28 } else { 24 }) {
            0..=4 => (0..dice.count(1..=6))
                .map(|_| self.gather(access, &self.offset(), &self.offset(), "1"))
                .collect(),
            5..=11 => self.window(access),
            12 => self.private_array(access),
            13 => self.choice(access),
            14 => self.gather(access, "(int)(hash.x % 7) - 3", "(int)(hash.y % 3)", "2"),
            15 | 16 => format!("hash = stir(hash, (uint4)({}));\n", self.query(access)),
            17 => self.helper_call(access),
            18 => format!("sum = {};\n", dice.pick(&MATH)),
            19 => format!(
                "if ({}) {{\n{}return;\n}}\n",
                self.rare_condition(),
                dice.pick(&["", &self.last_words])
            ),
            20..=23 => (0..3)
                .map(|_| format!("hash = stir(hash, {});\n", integer(dice, dice.count(1..=3))))
                .collect(),
            24 => format!("hash = stir(hash, as_uint({}));\n", float(dice, 2)),
            25 | 26 => format!(
                "if ({}) {{\n{}}}\n",
                self.condition(),
                self.block(depth - 1)
            ),
            _ => format!(
                "if ({}) {{\n{}}} else {{\n{}}}\n",
                self.condition(),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
        }
    }

    fn offset(&self) -> String {
        match self.dice.count(0..=19) {
            0 => self
                .dice
                .pick(&["radius", "-stride", "shift", "x & 1", "y % 3"])
                .to_owned(),
            1 => self.dice.int(-40..=40).to_string(),
            2 => format!("(short){}", integer(self.dice, 2)),
            _ => self.dice.int(-2..=2).to_string(),
        }
    }

    /// Folds one texel into the result. `tap` is a small number that picks its weight.
    fn gather(&self, access: &Access, dx: &str, dy: &str, tap: &str) -> String {
        let index = format!("({tap}) & {}", TABLE_LENGTH - 1);
        let weight = match self.dice.count(0..=5) {
            0 => format!("table[{index}]"),
            1 => format!("weights[{index}]"),
            2 => format!("FIXED[({tap}) & 7]"),
            3 => "gain".to_owned(),
            _ => format!("{:?}f", self.dice.int(-9..=9) as f32 / 20.0),
        };
        let (read, value) = (access.read(dx, dy), access.value(dx, dy));
        match self
            .dice
            .count(if access.picture.wild { 0..=1 } else { 0..=6 })
        {
            0 => format!("hash = stir(hash, as_uint4({read}));\n"),
            1 => format!(
                "hash.x = hash.x * 33 + as_uint4({read}).{};\n",
                self.dice.pick(&["x", "x", "y", "w"])
            ),
            2 => format!("sum.x += {weight} * {value}.x;\n"),
            3 => format!("sum = fmax(sum * 0.9f, {value});\n"),
            _ => format!("sum += {weight} * {value};\n"),
        }
    }

    /// A `for` line whose variable stays within a few texels of 0.
    fn header(&self, name: &str, id: &str) -> String {
        let dice = self.dice;
        let (low, high) = (dice.int(-2..=0), dice.int(0..=2));
        let (first, last) = match dice.count(0..=13) {
            0..=4 => (low.to_string(), high.to_string()),
            5..=9 => ("-radius".to_owned(), "radius".to_owned()),
            10 => ("0".to_owned(), "radius + 1".to_owned()),
            11 => (
                format!("max(-radius, -{id})"),
                format!("min(radius, width - 1 - {id})"),
            ),
            12 | 13 if self.scene.obstacles => (low.to_string(), "(int)(seen % 3)".to_owned()),
            12 => (low.to_string(), "stride & 3".to_owned()),
            _ => (low.to_string(), format!("({id} & 1)")),
        };
        let pragma = dice.weighted(&[(6, ""), (2, "#pragma unroll\n"), (2, "#pragma unroll 1\n")]);
        match dice.count(0..=9) {
            0 => format!("{pragma}for (int {name} = {last}; {name} >= {first}; {name}--)\n"),
            1 => format!("{pragma}for (int {name} = {first}; {name} <= {last}; {name} += 2)\n"),
            _ => format!("{pragma}for (int {name} = {first}; {name} <= {last}; {name}++)\n"),
        }
    }

    fn window(&self, access: &Access) -> String {
        let dice = self.dice;
        let step = dice.weighted(&[(6, ""), (2, " * stride"), (1, " * 2")]);
        let (loops, dx, dy, tap) = match dice.count(0..=5) {
            0 => (self.header("i", "x"), "i", "0", "i + 3"),
            1 => (self.header("i", "y"), "0", "i", "i + 3"),
            _ => (
                self.header("j", "y") + &self.header("i", "x"),
                "i",
                "j",
                "(j + 3) * 8 + i + 3",
            ),
        };
        let (dx, dy) = (format!("{dx}{step}"), format!("{dy}{step}"));
        let skip = match dice.count(0..=11) {
            0 => format!("if (x + {dx} < 0 || y + {dy} >= height) continue;\n"),
            1 => format!("if (table[{tap}] < 0.3f) continue;\n"),
            2 => format!("if ({}.x > 0.9f) break;\n", access.value(&dx, &dy)),
            _ => String::new(),
        };
        let mut reads = self.gather(access, &dx, &dy, tap);
        if dice.chance(20) {
            reads += &self.gather(&dice.pick(&self.accesses), &dy, &dx, tap);
        }
        format!("{{\nuint seen = hash.x;\n{loops}{{\n{skip}{reads}}}\n}}\n")
    }

    /// An index that is known only at run time keeps the array in local memory.
    fn private_array(&self, access: &Access) -> String {
        let [index, halved] = match self.scene.obstacles {
            true => [
                self.dice.pick(&["hash.x % 6", "(uint)(x + y) % 6"]),
                "(x & 1) + 2",
            ],
            false => [self.dice.pick(&["(uint)radius % 6", "4"]), "stride & 3"],
        };
        format!(
            "{{\nfloat4 kept[6];\nfor (int i = 0; i < 6; i++) kept[i] = {};\nkept[{halved}] *= 0.5f;\n\
             sum += kept[{index}] - kept[3];\n}}\n",
            access.value("i % 3 - 1", "i / 3"),
        )
    }

    fn choice(&self, access: &Access) -> String {
        let other = self.dice.pick(&self.accesses);
        let (first, second) = (
            access.value(&self.offset(), "0"),
            other.value("0", &self.offset()),
        );
        format!("sum += ({}) ? {first} : {second};\n", self.condition())
    }

    fn helper_call(&self, access: &Access) -> String {
        if access.picture.desc.kind.coordinates() != 2 {
            return self.choice(access);
        }
        let helper = self.dice.pick(&["inlined", "inlined", "called"]);
        format!(
            "hash = stir(hash, {helper}_{}({}, given, {}));\n",
            access.picture.suffix(),
            access.image,
            self.offset()
        )
    }

    /// With no group size given, the runtime chooses one, so only then may a kernel see it.
    fn query(&self, access: &Access) -> String {
        let (image, axis) = (&access.image, self.dice.count(0..=2));
        let mut queries = vec![
            format!("get_image_width({image}) + 3 * get_image_height({image})"),
            format!("get_image_channel_order({image}) ^ get_image_channel_data_type({image})"),
            "get_image_dim(out0).y + get_work_dim()".to_owned(),
            format!("get_global_size({axis}) * 5 + get_global_offset({axis})"),
            format!("get_global_id({axis})"),
        ];
        if self.scene.obstacles {
            queries
                .extend(["get_global_id(radius & 1)", "get_global_linear_id()"].map(String::from));
            queries.push(format!("get_num_groups({axis}) * get_local_size({axis})"));
        }
        if self.scene.obstacles && self.scene.group.is_some() {
            let names = [
                "get_local_id",
                "get_group_id",
                "get_local_size",
                "get_num_groups",
            ];
            queries.extend(
                names
                    .iter()
                    .cycle()
                    .take(12)
                    .map(|name| format!("{name}({axis})")),
            );
        }
        self.dice.pick(&queries)
    }

    fn condition(&self) -> String {
        if self.dice.chance(30) {
            return comparison(self.dice, 1);
        }
        let usual = self.dice.pick(&[
            "x & 1",
            "y % 2 == 0",
            "((x ^ y) & 2) == 0",
            "x < width / 2",
            "x > y",
            "x > 0 && y > 0 && x < width - 1 && y < height - 1",
            "(uint)(x - 3) < (uint)(width - 6)",
            "sum.x > 0.4f",
            "hash.x & 16",
            "radius > 1",
            "gain != 0",
        ]);
        usual.to_owned()
    }

    fn rare_condition(&self) -> &'static str {
        self.dice.pick(&[
            "hash.x % 5 == 1",
            "x % 7 == 3",
            "y == 2",
            "x + y > width",
            "sum.x > 0.9f",
            "y >= height - 2",
        ])
    }
}

/// Steps that keep `sum` finite. Some divide by scalars alone, which specialising lets ptxas fold.
const MATH: [&str; 6] = [
    "sqrt(fabs(sum))",
    "sum / (1.5f + sum * sum)",
    "native_exp(-fabs(sum))",
    "sum * (1.0f / (3.0f + gain))",
    "sum.wzyx * gain + (float)x * 0.001f",
    "mix(sum, (float4)(sqrt(2.5f + gain)), 0.25f)",
];
