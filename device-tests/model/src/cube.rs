//! Cube faces, as the OpenGL and Vulkan specifications select them. OpenCL has no cubes.

/// For each face, the signed axes of its s, its t and its outward direction.
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// A direction as one face sees it.
#[derive(Clone, Copy)]
pub(crate) struct Face {
    pub index: usize,
    direction: [f64; 3],
}

fn in_face(index: usize, vector: [f64; 3]) -> [f64; 3] {
    FACES[index].map(|(axis, sign)| sign * vector[axis])
}

impl Face {
    /// The faces that `direction` points at: more than one on an edge or a corner.
    pub fn all_hit_by(direction: [f64; 3]) -> impl Iterator<Item = Self> {
        (0..6).filter_map(move |index| {
            let direction @ [s, t, out] = in_face(index, direction);
            (out >= s.abs() && out >= t.abs()).then_some(Self { index, direction })
        })
    }

    /// Normalized coordinates within the face.
    pub fn coordinates(self) -> [f64; 3] {
        let [s, t, out] = self.direction;
        [0.5 * (s / out + 1.0), 0.5 * (t / out + 1.0), 0.0]
    }

    /// How [`coordinates`](Self::coordinates) change as the direction changes by `gradient`.
    pub fn project(self, gradient: [f64; 3]) -> [f64; 3] {
        let [s, t, out] = self.direction;
        let [ds, dt, dout] = in_face(self.index, gradient);
        let quotient = |value, change| 0.5 * (change * out - value * dout) / (out * out);
        [quotient(s, ds), quotient(t, dt), 0.0]
    }
}
