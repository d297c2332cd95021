//! A terrain of triangles: small structs that hold nothing but `f32`.

use bincode::{Decode, Encode};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
pub(crate) struct Mesh {
    triangles: Vec<Triangle>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Triangle {
    a: Vector,
    b: Vector,
    c: Vector,
    normal: Vector,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Vector {
    x: f32,
    y: f32,
    z: f32,
}

/// Two triangles for each of `side` by `side` squares.
pub(super) fn build(rng: &mut Rng, side: u16) -> Mesh {
    let mut point = |x: u16, y: u16| Vector {
        x: f32::from(x) + rng.f32() / 2.0,
        y: f32::from(y) + rng.f32() / 2.0,
        z: rng.f32() * 3.0,
    };
    let grid = Vec::from_iter((0..=side).map(|y| Vec::from_iter((0..=side).map(|x| point(x, y)))));
    let mut triangles = Vec::new();
    for rows in grid.windows(2) {
        for (near, far) in rows[0].windows(2).zip(rows[1].windows(2)) {
            triangles.extend([triangle(near[0], near[1], far[0]), triangle(near[1], far[1], far[0])]);
        }
    }
    Mesh { triangles }
}

fn triangle(a: Vector, b: Vector, c: Vector) -> Triangle {
    let [u, v] = [b, c].map(|to| Vector { x: to.x - a.x, y: to.y - a.y, z: to.z - a.z });
    let (x, y, z) = (u.y * v.z - u.z * v.y, u.z * v.x - u.x * v.z, u.x * v.y - u.y * v.x);
    let length = (x * x + y * y + z * z).sqrt();
    Triangle { a, b, c, normal: Vector { x: x / length, y: y / length, z: z / length } }
}
