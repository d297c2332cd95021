//! The players of a saved game: wide, nested structs with every sort of field.

use bincode::{Decode, Encode};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::datasets::text::{self, pick, several};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
pub(crate) struct SavedGame {
    version: u32,
    world: String,
    players: Vec<Player>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Player {
    name: String,
    mode: Mode,
    previous_mode: Option<Mode>,
    realm: String,
    body: Body,
    respawn: Option<(i32, i32, i32)>,
    score: i64,
    level: u16,
    progress: f32,
    hunger: u8,
    selected_slot: u8,
    abilities: Abilities,
    inventory: Vec<Item>,
    chest: Vec<Item>,
    mount: Option<Creature>,
    pets: Vec<Creature>,
    recipes: Recipes,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
enum Mode {
    Survival,
    Creative,
    Adventure,
    Spectator,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Body {
    id: [u32; 4],
    position: (f64, f64, f64),
    velocity: (f64, f64, f64),
    facing: (f32, f32),
    health: f32,
    breath: u16,
    burning_ticks: i16,
    on_ground: bool,
    invulnerable: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Abilities {
    walk_speed: f32,
    fly_speed: f32,
    may_fly: bool,
    flying: bool,
    may_build: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Item {
    slot: u8,
    kind: String,
    count: u8,
    wear: Option<u16>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Creature {
    kind: String,
    name: Option<String>,
    body: Body,
    tame: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "peers", derive(bitcode::Encode, bitcode::Decode))]
struct Recipes {
    known: Vec<String>,
    unread: Vec<String>,
    book_open: bool,
    filtered: bool,
}

const MODES: &[Mode] = &[Mode::Survival, Mode::Survival, Mode::Creative, Mode::Adventure, Mode::Spectator];
const REALMS: &[&str] = &["surface", "surface", "caverns", "sky_islands"];
const MATERIALS: &[&str] = &["oak", "stone", "iron", "copper", "glass", "woven", "obsidian"];
const THINGS: &[&str] = &["axe", "door", "lantern", "boots", "stairs", "shield", "bowl", "pressure_plate"];
const CREATURES: &[&str] = &["horse", "wolf", "parrot", "cat", "giant_tortoise"];

pub(super) fn build(rng: &mut Rng, players: usize) -> SavedGame {
    let players = (0..players).map(|_| player(rng)).collect();
    SavedGame { version: 3_120, world: "Northern Reach".to_owned(), players }
}

fn player(rng: &mut Rng) -> Player {
    Player {
        name: format!("player_{}", text::amount(rng, 20)),
        mode: pick(rng, MODES),
        previous_mode: rng.bool().then(|| pick(rng, MODES)),
        realm: pick(rng, REALMS).to_owned(),
        body: body(rng),
        respawn: rng.bool().then(|| (rng.i32(-30_000..30_000), rng.i32(-64..320), rng.i32(-30_000..30_000))),
        score: text::amount(rng, 24) as i64,
        level: rng.u16(..400),
        progress: rng.f32(),
        hunger: rng.u8(..=20),
        selected_slot: rng.u8(..9),
        abilities: Abilities {
            walk_speed: 0.1,
            fly_speed: 0.05,
            may_fly: rng.bool(),
            flying: rng.bool(),
            may_build: rng.bool(),
        },
        inventory: items(rng, 36),
        chest: items(rng, 27),
        mount: (rng.u8(..4) == 0).then(|| creature(rng)),
        pets: several(rng, 3, creature),
        recipes: Recipes {
            known: several(rng, 40, thing),
            unread: several(rng, 10, thing),
            book_open: rng.bool(),
            filtered: rng.bool(),
        },
    }
}

fn body(rng: &mut Rng) -> Body {
    Body {
        id: [(); 4].map(|()| rng.u32(..)),
        position: (decimal(rng, 30_000), decimal(rng, 300), decimal(rng, 30_000)),
        velocity: (decimal(rng, 2), decimal(rng, 2), decimal(rng, 2)),
        facing: (rng.f32() * 360.0, rng.f32() * 180.0 - 90.0),
        health: f32::from(rng.u8(1..=40)) / 2.0,
        breath: rng.u16(..=300),
        burning_ticks: rng.i16(-20..160),
        on_ground: rng.bool(),
        invulnerable: rng.u8(..20) == 0,
    }
}

/// Within `bound` of zero. serde_json's default build misreads some floats of over 15 digits.
fn decimal(rng: &mut Rng, bound: i64) -> f64 {
    rng.i64(-bound * 1_000_000..bound * 1_000_000) as f64 / 1e6
}

fn items(rng: &mut Rng, slots: u8) -> Vec<Item> {
    let item = |slot| {
        rng.bool().then(|| Item {
            slot,
            kind: thing(rng),
            count: rng.u8(1..=64),
            wear: (rng.u8(..4) == 0).then(|| rng.u16(..1_500)),
        })
    };
    (0..slots).filter_map(item).collect()
}

fn thing(rng: &mut Rng) -> String {
    format!("{}_{}", pick(rng, MATERIALS), pick(rng, THINGS))
}

fn creature(rng: &mut Rng) -> Creature {
    Creature {
        kind: pick(rng, CREATURES).to_owned(),
        name: rng.bool().then(|| text::word(rng).to_owned()),
        body: body(rng),
        tame: rng.bool(),
    }
}
