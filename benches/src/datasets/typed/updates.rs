//! What a game's server sends on each tick: enums, options and small numbers, with almost no text.

use bincode::{Decode, Encode};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::datasets::text::{self, pick, several};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
pub(crate) struct Updates {
    ticks: Vec<Tick>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Tick {
    number: u32,
    score: u32,
    world_radius: f32,
    updates: Vec<Update>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
enum Update {
    Seen(Contact),
    Moved { id: Id, pose: Pose },
    Steered(Id, Course),
    Hit { id: Id, by: Option<Id>, damage: u8 },
    Lost(Id),
    Terrain { chunk: (i8, i8), heights: Vec<u8> },
    Chat { from: Id, text: String },
    Heartbeat,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Id(u32);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Contact {
    id: Id,
    vessel: Option<Vessel>,
    owner: Option<u16>,
    pose: Pose,
    course: Course,
    loaded: Vec<bool>,
    turrets: Vec<u16>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
enum Vessel {
    Barge,
    Corvette,
    Destroyer,
    Ferry,
    Frigate,
    Hovercraft,
    Submarine,
    Tanker,
    Torpedo,
    Trawler,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Pose {
    position: (f32, f32),
    depth: i8,
    heading: u16,
    speed: i16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Course {
    heading: u16,
    speed: i16,
}

const VESSELS: &[Vessel] = {
    use Vessel::*;
    &[Barge, Corvette, Destroyer, Ferry, Frigate, Hovercraft, Submarine, Tanker, Torpedo, Trawler]
};

pub(super) fn build(rng: &mut Rng, ticks: u32) -> Updates {
    let tick = |number| Tick {
        number,
        score: text::amount(rng, 16) as u32,
        world_radius: 1_000.0 + rng.f32() * 500.0,
        updates: several(rng, 50, update),
    };
    Updates { ticks: (0..ticks).map(tick).collect() }
}

fn update(rng: &mut Rng) -> Update {
    match rng.u8(..100) {
        0..35 => Update::Seen(contact(rng)),
        35..65 => Update::Moved { id: id(rng), pose: pose(rng) },
        65..78 => Update::Steered(id(rng), course(rng)),
        78..86 => Update::Hit { id: id(rng), by: rng.bool().then(|| id(rng)), damage: rng.u8(1..) },
        86..92 => Update::Lost(id(rng)),
        92..95 => {
            Update::Terrain { chunk: (rng.i8(..), rng.i8(..)), heights: several(rng, 128, |rng| rng.u8(..)) }
        }
        95 => Update::Chat { from: id(rng), text: text::prose(rng, 3) },
        _ => Update::Heartbeat,
    }
}

fn contact(rng: &mut Rng) -> Contact {
    Contact {
        id: id(rng),
        vessel: (rng.u8(..5) > 0).then(|| pick(rng, VESSELS)),
        owner: rng.bool().then(|| rng.u16(..500)),
        pose: pose(rng),
        course: course(rng),
        loaded: several(rng, 8, Rng::bool),
        turrets: several(rng, 4, |rng| rng.u16(..)),
    }
}

fn id(rng: &mut Rng) -> Id {
    Id(rng.u32(1..100_000))
}

fn pose(rng: &mut Rng) -> Pose {
    Pose {
        position: (rng.f32() * 2_000.0 - 1_000.0, rng.f32() * 2_000.0 - 1_000.0),
        depth: if rng.u8(..5) == 0 { rng.i8(-100..0) } else { 0 },
        heading: rng.u16(..),
        speed: rng.i16(-100..600),
    }
}

fn course(rng: &mut Rng) -> Course {
    Course { heading: rng.u16(..), speed: rng.i16(-100..600) }
}
